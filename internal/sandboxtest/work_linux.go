package sandboxtest

import "testing"

func testRealWork(t *testing.T, d Driver) {
	jobs := []struct {
		needs        []string
		files        map[string]string
		source, want string
	}{
		{
			needs:  []string{"gcc"},
			files:  map[string]string{"hi.c": "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 6 * 7); }\n"},
			source: `cc -O2 -o hi hi.c && ./hi`, want: "42\n",
		},
		{
			needs: []string{"python3"},
			files: map[string]string{"test_it.py": "import os, tempfile, unittest\nclass It(unittest.TestCase):\n" +
				"    def test_file(self): tempfile.TemporaryFile().close()\n    def test_terminal(self): os.openpty()\n"},
			source: `python3 -m unittest 2>&1 | tail -n 1`, want: "OK\n",
		},
		{
			needs: []string{"node", "npm"},
			files: map[string]string{
				"lib/package.json": `{"name": "lib", "version": "1.0.0"}`, "lib/index.js": "exports.answer = 42;",
				"app/package.json": `{"scripts": {"test": "node -p \"require('lib').answer\""}}`,
			},
			source: `cd app && npm install --offline --silent --install-links ../lib && npm test --offline --silent`, want: "42\n",
		},
		{
			needs:  []string{"git"},
			source: `git init -q repo && cd repo && echo x >f && git add f && git commit -qm first && git log --format='%an %ae %s'`,
			want:   "guest guest@bulkhead.invalid first\n",
		},
	}
	for _, job := range jobs {
		t.Run(job.needs[len(job.needs)-1], func(t *testing.T) {
			w := d.Open(t)
			w.Need(job.needs...)
			for name, content := range job.files {
				w.Write(name, content)
			}
			w.Expect(job.source, job.want)
		})
	}
}
