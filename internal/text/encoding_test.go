package text

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	"ctrdlint/merge/source"
)

func onSecondLine(encoded string) Text {
	file := &source.File{Name: "f", Data: []byte("first\n" + encoded)}
	return OfFile(file).Slice(len("first\n"), len(file.Data))
}

func compressed(t *testing.T, plain string) string {
	t.Helper()
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, err := writer.Write([]byte(plain))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

func TestDecodedTextComesFromTheEncodedLine(t *testing.T) {
	const plain = "a = 1+1"
	for encoded, decode := range map[string]func(Text) (Text, error){
		"YSA9\r\nIDErMQ==\n":  Text.DecodeBase64,
		"YSA9IDErMQ":          Text.DecodeBase64,
		compressed(t, plain):  Text.Gunzip,
		"data:,a%20%3D%201+1": Text.DecodeDataURL,
		"data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(plain)): Text.DecodeDataURL,
	} {
		got, err := decode(onSecondLine(encoded))
		if err != nil || got.String() != plain || got.Origin().Line() != 2 || got[0].Kind != Derived {
			t.Errorf("%q gives %q from line %d, error %v", encoded, got, got.Origin().Line(), err)
		}
	}
}

func TestBadEncodingsAreNamed(t *testing.T) {
	for _, test := range []struct {
		encoded Text
		decode  func(Text) (Text, error)
		want    string
	}{
		{onSecondLine("a!b"), Text.DecodeBase64, "not valid base64"},
		{Placeholder("config", source.Span{}), Text.DecodeBase64, "not in the repository"},
		{onSecondLine(compressed(t, "cut short")[:20]), Text.Gunzip, "not valid gzip"},
		{onSecondLine(compressed(t, strings.Repeat("0", maxDecoded+1))), Text.Gunzip, "limit of 4 MiB"},
		{onSecondLine("data:,%zz"), Text.DecodeDataURL, "percent escape"},
		{onSecondLine("https://example.com/a,b"), Text.DecodeDataURL, "not a valid data: URL"},
	} {
		if _, err := test.decode(test.encoded); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestDecodingGivesBackWhatWasEncoded(t *testing.T) {
	plain := Concat(onSecondLine("root = "), Placeholder("dir", source.Span{}))
	document := Concat(onSecondLine("data:;base64,"), plain.Gzip().EncodeBase64()).File("document")
	gzipped, err := OfFile(document).DecodeDataURL()
	if err != nil || !gzipped.IsGzip() {
		t.Fatalf("got %q, error %v", gzipped, err)
	}
	if got, err := gzipped.Gunzip(); err != nil || !slices.Equal(got, plain) {
		t.Errorf("got %#v, error %v", got, err)
	}
}
