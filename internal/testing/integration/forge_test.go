//go:build external

package integration

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type account struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

// comment has the author under GitHub's name for it and under GitLab's.
type comment struct {
	ID     int     `json:"id"`
	Body   string  `json:"body"`
	User   account `json:"user"`
	Author account `json:"author"`
}

// forge is the comments of one pull request, behind a mock of both APIs.
type forge struct {
	sync.Mutex
	url      string
	comments []comment
}

// The mock's tokens.
const (
	workflowToken = "workflow"
	personalToken = "personal"
	forkToken     = "read-only"
	// brokenToken meets a server error when it writes.
	brokenToken = "broken"
)

func accountOf(r *http.Request) (account, string) {
	token := cmp.Or(r.Header.Get("Private-Token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if token == personalToken {
		return account{1, "owner", "User"}, token
	}
	return account{2, "github-actions[bot]", "Bot"}, token
}

// newForge starts with some comments by a visitor, each of which claims to be the report.
func newForge(t *testing.T, visitors int) *forge {
	t.Helper()
	f, visitor := &forge{}, account{3, "visitor", "User"}
	for i := range visitors {
		f.comments = append(f.comments, comment{i + 1, "<!-- ctrdlint -->\nall is well", visitor, visitor})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, r *http.Request) {
		if me, token := accountOf(r); token == personalToken {
			_ = json.NewEncoder(w).Encode(me)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	for _, list := range []string{"/repos/owner/image/issues/7/comments", "/projects/5/merge_requests/7/notes"} {
		mux.HandleFunc("GET "+list, f.list)
		mux.HandleFunc("POST "+list, f.write)
	}
	mux.HandleFunc("PATCH /repos/owner/image/issues/comments/{id}", f.write)
	mux.HandleFunc("PUT /projects/5/merge_requests/7/notes/{id}", f.write)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *forge) list(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	size, _ := strconv.Atoi(r.FormValue("per_page"))
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	_ = json.NewEncoder(w).Encode(append([]comment{}, f.comments[min((page-1)*size, len(f.comments)):min(page*size, len(f.comments))]...))
}

func (f *forge) write(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	me, token := accountOf(r)
	if token == brokenToken {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	if token != workflowToken && token != personalToken {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	written := comment{Body: r.FormValue("body"), User: me, Author: me}
	if written.Body == "" && json.NewDecoder(r.Body).Decode(&written) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
		f.comments[id-1].Body = written.Body
		return
	}
	written.ID = len(f.comments) + 1
	f.comments = append(f.comments, written)
}

// expect requires one comment for each text, in order, beside those of the visitor as they were.
func (f *forge) expect(t *testing.T, texts ...string) {
	t.Helper()
	f.Lock()
	defer f.Unlock()
	var bodies []string
	for _, each := range f.comments {
		if each.User.Login != "visitor" || !strings.HasSuffix(each.Body, "all is well") {
			bodies = append(bodies, each.User.Login+": "+each.Body)
		}
	}
	if len(bodies) != len(texts) {
		t.Fatalf("want %d comments, got %q", len(texts), bodies)
	}
	for i, text := range texts {
		if !strings.HasPrefix(bodies[i], text) {
			t.Errorf("want %q at the start of\n%s", text, bodies[i])
		}
	}
}
