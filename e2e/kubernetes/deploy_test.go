//go:build linux

package kubernetes_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/kubetest"
)

// TestManifestServesWithItsOwnCredentials changes only the images, since none can be pulled or built here.
func TestManifestServesWithItsOwnCredentials(t *testing.T) {
	kubetest.Need(t)
	manifest, err := os.ReadFile("../../deploy/kubernetes/serve.yaml")
	must(t, err)
	for old, text := range map[string]string{
		"image: bulkhead:latest":       "image: " + kubetest.Hollow,
		"serviceAccountName: bulkhead": "serviceAccountName: bulkhead\n      runtimeClassName: " + kubetest.HostUsr,
		"/usr/local/bin/":              "/tools/",
		"debian:12":                    kubetest.Busybox,
	} {
		if !bytes.Contains(manifest, []byte(old)) {
			t.Fatalf("the manifest has no %q", old)
		}
		manifest = bytes.Replace(manifest, []byte(old), []byte(text), 1)
	}
	dir, token := filepath.Join(kubetest.Dir(), "deployment"), rand.Text()
	const name = "bulkhead-0.bulkhead.bulkhead.svc"
	sh := func(script string) (string, error) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Env = kubetest.Dir(), append(os.Environ(), "NAME="+name, "BULKHEAD_TOKEN="+token, "SSL_CERT_FILE="+dir+"/tls.crt")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	if out, err := sh(`install installed/* tools/; mkdir -p deployment; cd deployment; install -d -o 65532 volume
		openssl req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=test -addext subjectAltName=DNS:$NAME
		kubectl -n bulkhead create secret generic bulkhead-token --from-literal token="$BULKHEAD_TOKEN"
		kubectl -n bulkhead create secret tls bulkhead-tls --cert tls.crt --key tls.key`); err != nil {
		t.Fatal(err, out)
	}
	kubetest.Feed(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "data"}, "spec":
		{"capacity": {"storage": "50Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": %q}}}`, dir+"/volume"),
		"apply", "--filename", "-")
	kubetest.Feed(t, string(manifest), "apply", "--filename", "-")
	t.Cleanup(func() {
		if log, _ := kubetest.Try("", "-n", "bulkhead", "logs", "bulkhead-0"); t.Failed() {
			t.Log(log)
		}
		kubetest.Kubectl(t, "-n", "bulkhead", "delete", "statefulset/bulkhead", "pod/bulkhead-0", "secret/bulkhead-token", "secret/bulkhead-tls")
	})

	// The second pod finds the first one's files on the volume.
	for i, want := range []string{"run\n", "run\nrun\n"} {
		if i > 0 {
			kubetest.Kubectl(t, "-n", "bulkhead", "delete", "pod", "bulkhead-0")
		}
		var address string
		kubetest.Eventually(t, "the server is ready", func() (ready bool) {
			state, _ := kubetest.Try("", "-n", "bulkhead", "get", "pod", "bulkhead-0", "--output",
				"jsonpath={.status.containerStatuses[0].ready} {.status.podIP}")
			address, ready = strings.CutPrefix(state, "true ")
			return ready
		})
		// The test bed has no DNS, and an /etc of its own.
		got, err := sh(`printf '127.0.0.1 localhost testbed\n%s\n' "` + address + ` $NAME" >/etc/hosts
			installed/bulkhead --server https://$NAME:7171 exec 'echo run >>log; cat log' 2>deployment/stderr || cat deployment/stderr`)
		if err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
