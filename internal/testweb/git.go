package testweb

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// history gives r.git the branches main and side, an annotated and a light tag, and files whose versions pack as
// deltas. Its names are the same on every run. The server refuses the branch "locked".
const history = `set -e
export GIT_AUTHOR_DATE='1700000000 +0100' GIT_COMMITTER_DATE='1700000000 +0100'
export GIT_AUTHOR_NAME=Ada GIT_COMMITTER_NAME=Ada EMAIL=ada@example.com
save() { git add -A; git commit -qm "$1"; }
git init -q -b main work; cd work
mkdir src; seq 500 > src/n.txt; echo hello > README; ln -s README link; echo exit > run; chmod +x run; save One
git tag -am 'The first' v1
for n in 2 3 4; do echo $n >> src/n.txt; save "Step $n"; done; git tag light HEAD~
git checkout -qb side HEAD~; echo side > side.txt; save Side; git checkout -q main
cd ..; git clone -q --bare work r.git; git -C r.git repack -qad; git init -q --bare -b trunk empty.git
printf '#!/bin/sh\n[ "$1" != refs/heads/locked ] || { echo "it is locked"; exit 1; }\n' > r.git/hooks/update
chmod +x r.git/hooks/update; rm -rf work
printf '[http]\nreceivepack\n[receive]\nfsckObjects\n' > .gitconfig`

// Git returns real git's server, with the repositories /r.git and /empty.git. A request for /reset puts them back as
// they were. Below /old it speaks only version 0 of the protocol, below /private it wants the password of [Pages], and
// below /moved it redirects.
func Git(t testing.TB) http.Handler {
	t.Helper()
	git, model, served := testenv.NeedProgram(t, "git"), t.TempDir(), filepath.Join(t.TempDir(), "served")
	build := exec.Command(testenv.NeedProgram(t, "sh"), "-c", history)
	build.Dir, build.Env = model, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + model, "GIT_CONFIG_NOSYSTEM=1"}
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	reset := func(http.ResponseWriter, *http.Request) {
		if err := os.RemoveAll(served); err != nil {
			t.Error(err)
		} else if err := os.CopyFS(served, os.DirFS(model)); err != nil {
			t.Error(err)
		}
	}
	reset(nil, nil)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + served, "GIT_HTTP_EXPORT_ALL=1", "HOME=" + served, "GIT_CONFIG_NOSYSTEM=1"},
	}
	mux := http.NewServeMux()
	mux.Handle("/", backend)
	mux.HandleFunc("/reset", reset)
	mux.HandleFunc("/old/", func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		http.StripPrefix("/old", backend).ServeHTTP(w, r)
	})
	mux.HandleFunc("/private/", func(w http.ResponseWriter, r *http.Request) {
		if admitted(w, r) {
			http.StripPrefix("/private", backend).ServeHTTP(w, r)
		}
	})
	mux.HandleFunc("/moved/", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.TrimPrefix(r.RequestURI, "/moved"), http.StatusMovedPermanently)
	})
	return mux
}
