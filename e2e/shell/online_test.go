package shell_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/internal/hosttest"
	"github.com/bulkhead-run/bulkhead/internal/testweb"
)

func prints(t *testing.T, h *hosttest.Host, req host.Request, want string) *host.Result {
	t.Helper()
	result := h.Run(req)
	if result.Status != host.Completed || result.Stdout != want {
		t.Errorf("%s\nis %s with\n%s\nwant\n%s\n%s%s", req.Source, result.Status, result.Stdout, want, result.Message, result.Stderr)
	}
	return result
}

func TestCurlAndWgetGoThroughTheGateway(t *testing.T) {
	h := hosttest.Online(t, "shell", testweb.Pages())
	for source, want := range map[string]string{
		`curl -s https://example.com/file; wget -qO- 'example.com/text?body=a%2Fb'`:                              "abcdefghijklmnopqrstuvwxyza/b",
		`curl -s -X POST -A '' 'https://example.com/echo/a%2Fb?c=|'`:                                             "POST /echo/a%2Fb?c=|\nAccept: */*\nContent-Length: 0\n",
		`echo in | curl -s -T - https://example.com/echo | tail -n 1`:                                            "in\n",
		`curl -s --compressed 'https://api.example.com/text?body=x&coding=br'`:                                   "x",
		`curl -sI https://example.com/file | grep -i length`:                                                     "Content-Length: 26\r\n",
		`curl -s https://example.com/cut; echo $?`:                                                               "half18\n",
		`curl -s -m 0.1 https://example.com/stall; echo $?`:                                                      "28\n",
		`read line < <(curl -s https://example.com/stall?body=now%0A); echo $line`:                               "now\n",
		`curl -s https://api.example.com/echo | grep -c ^Authorization`:                                          "1\n",
		`curl -v https://api.example.com/echo 2>&1 | grep -c ` + hosttest.Secret + `; true`:                      "0\n",
		`curl -sL 'https://api.example.com/redirect?to=https://example.com/echo' | grep -c ^Authorization; true`: "0\n",
	} {
		prints(t, h, host.Request{Source: source}, want)
	}
	for _, source := range []string{
		`curl -sL https://example.com/redirect?to=https://other.example.org/file`,
		`yes | curl -sT - https://other.example.org/digest`,
		`wget -q https://other.example.org/file`,
		`git ls-remote https://other.example.org/r.git`,
	} {
		result := h.Run(host.Request{Source: source})
		if result.Status != host.Failed || !strings.Contains(result.Stderr, "refused other.example.org") || len(result.Network.Refused) != 1 {
			t.Errorf("%s is %s with %q and %+v", source, result.Status, result.Stderr, result.Network)
		}
	}
}

func TestBodiesAreLargerThanMemory(t *testing.T) {
	prints(t, hosttest.Online(t, "shell", testweb.Pages()), host.Request{
		Source: `url=https://example.com; wget -qO big $url/file?size=100000000; curl -s -T big $url/digest | cut -d ' ' -f 1
			curl -s $url/file?size=100000000 | cmp - big`,
		Limits: host.Limits{Memory: 64 << 20, Timeout: time.Minute},
	}, "100000000\n")
}

func TestGitUsesACredentialThatItNeverSees(t *testing.T) {
	repositories := testweb.Git(t)
	h := hosttest.Online(t, "shell", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+hosttest.Secret {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		repositories.ServeHTTP(w, r)
	}))
	prints(t, h, host.Request{Source: `set -e; git clone -q https://api.example.com/r.git a; git clone -q --depth 1 https://api.example.com/r.git b
		(cd a; seq 100000 > new; git add new; git commit -qm New; git push -q); git -C b pull -q; wc -l < b/new
		grep -r ` + hosttest.Secret + ` . || git ls-remote https://example.com/r.git 2>&1 || true`,
	}, "100000\nfatal: Authentication failed for 'https://example.com/r.git/'\n")
}

func TestTools(t *testing.T) {
	h := hosttest.Online(t, "shell", testweb.Pages())
	prints(t, h, host.Request{Source: `tool; tool math.add '{"a": 1, "b": 2}'; tool --help math.add | grep -c '"required"'
		tool math.add 2>&1 | grep -c '^tool: math.add: .*arguments'; tool math.hidden 2>&-; echo $?`,
	}, "math.add      Add.\nmath.guarded\n3\n1\n1\n1\n")
	// The wait for an approval is not the guest's time.
	prints(t, h, host.Request{Source: `tool math.guarded '{"a": 1, "b": 1}'`, Limits: host.Limits{Timeout: hosttest.ApprovalTime - time.Millisecond}}, "2\n")
}

func TestNothingIsGrantedByDefault(t *testing.T) {
	prints(t, hosttest.Open(t, ""), host.Request{Source: `curl -s https://example.com 2>&1; tool a.b 2>&1; true`},
		"curl: (7) refused example.com: this backend has no network\ntool: a.b: this backend is granted no tools\n")
}
