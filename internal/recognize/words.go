package recognize

import (
	"bytes"
	"encoding/binary"
)

// words finds any of some words in one pass. Every file of a repository is searched for a dozen, and a pass for
// each would take most of a check.
type words struct {
	all [][]byte
	// starts has a mark for each run of four bytes that lies within stride of the start of a word.
	starts [1 << hashBits]bool
}

// Each word is at least shortestWord long, so it holds a whole run at some multiple of stride.
const (
	stride       = 3
	shortestWord = 4 + stride - 1
	hashBits     = 13
)

func hashRun(data []byte) uint32 {
	return binary.LittleEndian.Uint32(data) * 2654435761 >> (32 - hashBits)
}

func newWords(all ...string) *words {
	w := &words{}
	for _, word := range all {
		w.all = append(w.all, []byte(word))
		for offset := range stride {
			w.starts[hashRun([]byte(word[:shortestWord])[offset:])] = true
		}
	}
	return w
}

func (w *words) in(data []byte) bool {
	for at := 0; at+4 <= len(data); at += stride {
		if w.starts[hashRun(data[at:])] && w.startsNear(data, at) {
			return true
		}
	}
	return false
}

func (w *words) startsNear(data []byte, at int) bool {
	for start := max(0, at-stride+1); start <= at; start++ {
		for _, word := range w.all {
			if data[start] == word[0] && bytes.HasPrefix(data[start:], word) {
				return true
			}
		}
	}
	return false
}
