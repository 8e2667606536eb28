package merge

import (
	"cmp"
	"strings"

	"ctrdlint/internal/keys"
	"ctrdlint/internal/syntax/tomldoc"
)

// migrateServers is the step from version 3 to 4: the listeners' sections become plugins.
// It sees one file, and takes a zero value for an absent one.
func migrateServers(top, plugins *cell) {
	grpc := section{top.get("grpc"), plugins}
	address, uid, gid := grpc.set("address"), grpc.set("uid"), grpc.set("gid")
	migrateDebug(section{top.get("debug"), plugins})
	migrateGRPC(grpc)
	migrateTTRPC(section{top.get("ttrpc"), plugins}, address, uid, gid)
	metrics := section{top.get("metrics"), plugins}
	for plugin, name := range map[string]string{keys.Prometheus: "grpc_histogram", keys.Metrics: "address"} {
		if value := metrics.set(name); value != nil && metrics.open(plugin, value, name) {
			plugins.get(plugin).put(metrics.take(name))
		}
	}
}

// section is an old top-level table beside the plugin tables of its file.
type section struct {
	*cell

	plugins *cell
}

// set returns a member that is not zero, or nil.
func (s section) set(name string) *cell {
	if member := s.get(name); !tomldoc.IsZero(member.value()) {
		return member
	}
	return nil
}

// open makes a plugin's table. If the file has it already, the named members are lost instead.
func (s section) open(plugin string, trigger *cell, names ...string) bool {
	if written := s.plugins.get(plugin); written != nil {
		s.drop(loss{LostInMigration, written.span, ReasonNewTableWins}, names...)
		return false
	}
	s.plugins.put(newTable(plugin, trigger.span))
	return true
}

func (s section) drop(how loss, names ...string) {
	for _, name := range names {
		if member := s.get(name); member != nil {
			member.lose(Key{s.name, name}, how)
		}
	}
}

// strand loses the members that wait for an address which the file does not set.
func (s section) strand(names ...string) {
	for _, name := range names {
		if member := s.set(name); member != nil {
			s.drop(loss{LostInMigration, s.span, ReasonNeedsAddress}, name)
		}
	}
}

// derive makes up a value on account of another, whose writes it names as its source.
func derive(name string, data any, from *cell) *cell {
	return &cell{name: name, data: data, span: from.span, writes: from.writes, derived: true}
}

// takeOrZero takes a member. Migration writes a zero for an absent one, on account of the trigger.
func (s section) takeOrZero(name string, zero any, trigger *cell) *cell {
	return cmp.Or(s.take(name), &cell{name: name, data: zero, span: trigger.span, derived: true})
}

func migrateDebug(debug section) {
	address := debug.set("address")
	if address == nil {
		debug.strand("uid", "gid")
	} else if debug.open(keys.Debug, address, "address", "uid", "gid") {
		for _, name := range []string{"address", "uid", "gid"} {
			debug.plugins.get(keys.Debug).put(debug.takeOrZero(name, int64(0), address))
		}
	}
}

func migrateGRPC(grpc section) {
	sizes := []string{"max_recv_message_size", "max_send_message_size"}
	socket := append([]string{"address", "uid", "gid"}, sizes...)
	tls := []string{"tcp_tls_ca", "tcp_tls_cert", "tcp_tls_key", "tcp_tls_common_name"}
	tcp := append([]string{"tcp_address"}, tls...)
	address, tcpAddress := grpc.set("address"), grpc.set("tcp_address")
	trigger := cmp.Or(address, grpc.set("uid"), grpc.set("gid"), grpc.set(sizes[0]), grpc.set(sizes[1]))
	if tcpAddress == nil {
		grpc.strand(tls...)
	} else if grpc.open(keys.GRPCTCP, tcpAddress, tcp...) {
		for _, name := range append(tcp, sizes...) {
			if value := grpc.set(name); value != nil {
				grpc.plugins.get(keys.GRPCTCP).put(value.renamed(strings.TrimPrefix(name, "tcp_")))
			}
		}
	}
	if trigger != nil && grpc.open(keys.GRPC, trigger, socket...) {
		for _, name := range socket {
			if value := grpc.set(name); value != nil {
				grpc.plugins.get(keys.GRPC).put(value)
			} else if address != nil && (name == "uid" || name == "gid") {
				grpc.plugins.get(keys.GRPC).put(grpc.takeOrZero(name, int64(0), address))
			}
		}
	}
	if trigger != nil || tcpAddress != nil {
		grpc.members, grpc.byName = nil, nil
	}
}

func migrateTTRPC(ttrpc section, grpcAddress, grpcUID, grpcGID *cell) {
	trigger := cmp.Or(ttrpc.set("address"), grpcAddress, ttrpc.set("uid"), ttrpc.set("gid"))
	if trigger == nil || !ttrpc.open(keys.TTRPC, trigger, "address", "uid", "gid") {
		return
	}
	table := ttrpc.plugins.get(keys.TTRPC)
	table.put(ttrpc.takeOrZero("address", "", trigger))
	table.put(ttrpc.takeOrZero("uid", int64(0), trigger))
	table.put(ttrpc.takeOrZero("gid", int64(0), trigger))
	if trigger != grpcAddress {
		return
	}
	text, _ := grpcAddress.data.(string)
	table.put(derive("address", text+".ttrpc", grpcAddress))
	for _, owner := range []*cell{grpcUID, grpcGID} {
		if owner != nil && tomldoc.IsZero(table.get(owner.name).data) {
			table.put(derive(owner.name, owner.data, owner))
		}
	}
}
