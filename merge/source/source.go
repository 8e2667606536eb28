// Package source says where in a file a piece of text stands.
package source

import (
	"bytes"
	"slices"
	"sort"
	"strconv"
	"sync"
	"unicode/utf8"
)

// File is a text file held in memory. It must not change once a Span refers to it.
type File struct {
	// Name is what reports call the file.
	Name string
	// Path is the file's absolute path on the node, or empty if it is not part of one.
	Path string
	// Data is left out of JSON, since it may hold credentials and every span leads to it.
	Data []byte `json:"-"`
	// Assembly is nil for a file that is stored as it stands.
	Assembly Assembly `json:"-"`
	// Assumed marks a placeholder for a file that the node must have and the repository lacks.
	Assumed bool `json:",omitempty"`
	// Final says that no build step will change the text, so that nothing in it is a placeholder.
	Final bool `json:",omitempty"`

	copied sync.Once
	// text is Data as a string, so that the texts of all spans share one copy.
	text string

	indexed    sync.Once
	lineStarts []int

	counted sync.Once
	// blockRunes holds the number of characters before each block, so that a very long line is not counted again for
	// each span.
	blockRunes []int
}

func (f *File) starts() []int {
	f.indexed.Do(func() {
		f.lineStarts = make([]int, 1, bytes.Count(f.Data, []byte{'\n'})+1)
		for offset, b := range f.Data {
			if b == '\n' {
				f.lineStarts = append(f.lineStarts, offset+1)
			}
		}
	})
	return f.lineStarts
}

// Line returns the span of a line, counted from 1, without its line ending.
// A number outside the file gives the nearest line.
func (f *File) Line(number int) Span {
	starts := f.starts()
	number = min(max(number, 1), len(starts))
	start, end := starts[number-1], len(f.Data)
	if number < len(starts) {
		end = starts[number] - 1
	}
	if end > start && f.Data[end-1] == '\r' {
		end--
	}
	return Span{File: f, Start: start, End: end}
}

// Span is a range of bytes in a file. The zero Span stands for no place.
type Span struct {
	File       *File
	Start, End int
}

// IsZero reports whether the span stands for no place.
func (s Span) IsZero() bool { return s.File == nil }

// Line returns the line on which the span starts, counted from 1, or 0 for no place.
func (s Span) Line() int {
	if s.IsZero() {
		return 0
	}
	return sort.SearchInts(s.File.starts(), s.Start+1)
}

// Column returns the character at which the span starts, counted from 1, or 0 for no place.
func (s Span) Column() int {
	if s.IsZero() {
		return 0
	}
	start := s.File.starts()[s.Line()-1]
	if s.Start-start < blockSize {
		return countRunes(s.File.Data[start:s.Start]) + 1
	}
	return s.File.runesBefore(s.Start) - s.File.runesBefore(start) + 1
}

const blockSize = 1024

func (f *File) runesBefore(offset int) int {
	f.counted.Do(func() {
		f.blockRunes = []int{0}
		for block := range slices.Chunk(f.Data, blockSize) {
			f.blockRunes = append(f.blockRunes, f.blockRunes[len(f.blockRunes)-1]+countRunes(block))
		}
	})
	return f.blockRunes[offset/blockSize] + countRunes(f.Data[offset-offset%blockSize:offset])
}

// countRunes counts the bytes that start a character, so that it adds up over any cut.
func countRunes(data []byte) (count int) {
	for _, b := range data {
		if utf8.RuneStart(b) {
			count++
		}
	}
	return count
}

// Text returns the bytes that the span covers.
func (s Span) Text() string {
	if s.IsZero() {
		return ""
	}
	s.File.copied.Do(func() { s.File.text = string(s.File.Data) })
	return s.File.text[s.Start:s.End]
}

// String returns "name:line" of the span's origin, or "" for no place.
func (s Span) String() string {
	if s.IsZero() {
		return ""
	}
	if origin := s.Origin(); !origin.IsZero() {
		s = origin
	}
	return s.File.Name + ":" + strconv.Itoa(s.Line())
}
