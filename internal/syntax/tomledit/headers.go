package tomledit

import "slices"

// headerRoutes returns where each header goes. A header follows what stands below it.
func (f *File) headerRoutes() []route {
	routes := make([]route, len(f.sections))
	// implied has, for each table, where the tables inside it would take it.
	implied := map[string]route{}
	for i, each := range f.sections {
		routes[i] = f.entryRoute(each)
		if each.parent || routes[i].file == nil {
			continue
		}
		for from, to := each.key, routes[i].key; len(from) > 1 && len(to) > 1 && from.Last() == to.Last(); {
			from, to = from[:len(from)-1], to[:len(to)-1]
			if _, isImplied := implied[id(from)]; !isImplied || routes[i].file == f && slices.Equal(from, to) {
				implied[id(from)] = route{file: routes[i].file, key: to}
			}
		}
	}
	for i, each := range f.sections {
		if to, isImplied := implied[id(each.key)]; isImplied && each.parent {
			routes[i] = to
		}
	}
	return routes
}

// entryRoute returns where an entry goes. One with members goes to the table that gets most of them,
// and a tie to its own route. Only a plain header takes another name for their sake.
func (f *File) entryRoute(e *entry) route {
	best := f.routeOf(e.key)
	if len(e.members) == 0 {
		return best
	}
	type table struct {
		file *File
		key  string
	}
	own, votes, most, note := best, map[table]int{}, 0, ""
	for _, pair := range e.members {
		to := f.entryRoute(pair)
		fits := to.fits(pair, own)
		if fits {
			to = own
		} else if to.key = tableOf(pair, to); to.key == nil || e.kind != section && to.key.Last() != e.key.Last() {
			note = max(note, to.note)
			continue
		}
		vote := table{to.file, id(to.key)}
		votes[vote]++
		if votes[vote] > most || votes[vote] == most && fits {
			best, most = to, votes[vote]
		}
	}
	if most == 0 && (e.kind == section || e.kind == inlineTable && e.names != nil || note != "" || best.file == nil) {
		return route{note: note}
	}
	return best
}

// tableOf returns the table under whose header a pair would stand at the end of its route, or nil for none.
func tableOf(pair *entry, to route) Key {
	switch above := len(to.key) - max(len(pair.names), 1); {
	case to.file == nil || len(to.key) < 2:
		return nil
	case above > 0 && slices.Equal(to.key[above:], pair.names):
		return to.key[:above]
	default:
		return to.key[:len(to.key)-1]
	}
}
