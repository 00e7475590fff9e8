package docker

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

// fakeDaemon serves what the real engine can't be made to here: other abilities, and pulls, which end with ending.
func fakeDaemon(t *testing.T, info, ending string) (pulls *atomic.Int32) {
	pulls = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch path := strings.TrimPrefix(r.URL.Path, "/v1.44"); {
		case path == "/info":
			fmt.Fprint(w, info)
		case path == "/images/create":
			pulls.Add(1)
			fmt.Fprint(w, `{"status": "Downloading", "id": "a", "progressDetail": {"current": 1024, "total": 4096}}`, ending)
		case path == "/images/cached/json" || path == "/images/absent/json" && pulls.Load() > 0:
			fmt.Fprint(w, `{"Id": "sha256:1"}`)
		default:
			http.Error(w, `{"message": "No such image"}`, http.StatusNotFound)
		}
	}))
	t.Cleanup(server.Close)
	useDaemon(t, "tcp://"+server.Listener.Addr().String())
	return pulls
}

func useDaemon(t *testing.T, host string) {
	t.Setenv("DOCKER_HOST", host)
	t.Setenv("DOCKER_API_VERSION", "1.44")
	t.Setenv("DOCKER_CERT_PATH", "")
}

func TestHealthNamesWhatIsMissing(t *testing.T) {
	const able = `{"Runtimes": {"runc": {}}, "MemoryLimit": true, "PidsLimit": true}`
	for _, c := range []struct {
		info    string
		options Options
		want    string
	}{
		{able, Options{Runtime: Runc, Agent: os.Args[0], Image: "absent"}, "<nil>"},
		{able, Options{Runtime: Runsc, Agent: os.Args[0]}, `no runtime "runsc", only runc`},
		{`{"Runtimes": {"runc": {}}, "PidsLimit": true}`, Options{Runtime: Runc, Agent: os.Args[0]}, "can't limit"},
		{able, Options{Runtime: Runc, Agent: os.Args[0] + "-absent"}, "install bulkhead-agent"},
		{able, Options{Runtime: Runc, Agent: os.Args[0], Image: "absent", Pull: PullNever}, "docker pull absent"},
	} {
		fakeDaemon(t, c.info, "")
		if got := fmt.Sprint(New(c.options).Health(t.Context())); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s, want %s", c.options, got, c.want)
		}
	}
	useDaemon(t, "unix://"+t.TempDir()+"/absent")
	if p := New(Options{}).Health(t.Context()); p == nil || !strings.Contains(p.Remedy, "DOCKER_HOST") {
		t.Errorf("with no socket: %+v", p)
	}
}

func TestImageIsPulledAsConfigured(t *testing.T) {
	const progress = "pulling %[1]s; pulling %[1]s: 1.0 KiB of 4.0 KiB"
	for _, c := range []struct {
		image, pull, ending string
		pulls               int32
		failure             string
	}{
		{image: "cached", pull: PullMissing},
		{image: "absent", pull: PullMissing, pulls: 1},
		{image: "cached", pull: PullAlways, pulls: 1},
		{image: "absent", pull: PullNever, failure: "No such image"},
		{image: "cached", pull: PullAlways, ending: `{"errorDetail": {"message": "denied"}}`, pulls: 2, failure: "denied"},
	} {
		pulls := fakeDaemon(t, "", c.ending)
		d := New(Options{Image: c.image, Pull: c.pull})
		daemon, err := d.connect()
		var steps []string
		for range 2 {
			_, err = d.image(t.Context(), daemon, func(step string) { steps = append(steps, step) })
		}
		if (err != nil) != (c.failure != "") || !strings.Contains(fmt.Sprint(err), c.failure) || pulls.Load() != c.pulls {
			t.Errorf("%+v: %d pulls, %v", c, pulls.Load(), err)
		}
		if c.pulls == 1 && strings.Join(steps, "; ") != fmt.Sprintf(progress, c.image) {
			t.Errorf("%+v: the progress was %q", c, steps)
		}
	}
}
