package plan

import (
	"bytes"
	"slices"
	"sync"

	"ctrdlint/internal/secret"
	"ctrdlint/merge/source"
)

// Cache keeps what is made of a file's content for as long as that stays the same, so that a commit and the
// working tree, a patched copy, or one keystroke and the next share the work. It may be used from several goroutines.
type Cache struct {
	// Secrets are the secret values among all that has been read.
	Secrets secret.Set

	lock sync.Mutex
	// versions has the contents last seen under each name, the newest first.
	versions map[string][]*cached
}

// cached is one content of a file, and all that has been computed from it alone.
type cached struct {
	file   *source.File
	values sync.Map
}

// keptVersions leaves room for the base's content, the saved one and one that is being typed.
const keptVersions = 3

func (c *Cache) entry(name string, data []byte) *cached {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.versions == nil {
		c.versions = map[string][]*cached{}
	}
	versions := c.versions[name]
	found := &cached{file: &source.File{Name: name, Data: data}}
	if at := slices.IndexFunc(versions, func(each *cached) bool { return bytes.Equal(each.file.Data, data) }); at >= 0 {
		found = versions[at]
		versions = slices.Delete(versions, at, at+1)
	}
	c.versions[name] = slices.Insert(versions[:min(len(versions), keptVersions-1)], 0, found)
	return found
}

// Memo computes a value once for a repository. The key's type keeps callers apart.
func Memo[K comparable, V any](repo *Repo, key K, compute func() V) V {
	return once(&repo.memos, key, compute)
}

// Parsed is Memo for a value that depends on nothing but one file and the key, such as its syntax tree.
// It must not refer to the repository, since later checks get it too.
func Parsed[K comparable, V any](repo *Repo, file *source.File, key K, compute func() V) V {
	if read, isStored := repo.read.Load(file); isStored {
		return once(&read.(readFile).values, key, compute)
	}
	type assembled struct {
		file *source.File
		key  K
	}
	return Memo(repo, assembled{file, key}, compute)
}

func once[K comparable, V any](values *sync.Map, key K, compute func() V) V {
	get, found := values.Load(key)
	if !found {
		get, _ = values.LoadOrStore(key, sync.OnceValue(compute))
	}
	return get.(func() V)()
}
