package cli_test

import "testing"

func TestWorkspaceCommands(t *testing.T) {
	const w = "bulkhead workspace "
	newSession(t).run(
		step{script: w + "list --json", stdout: "[]\n"},
		step{script: w + "create task --ttl 2h --quota 1g;" + w + "list --json", stdout: `[{"name":"task",…"quota":1073741824,"ttl_ms":7200000}]` + "\n"},
		step{script: w + "create task", stderr: `bulkhead: the workspace "task" exists already…`, exit: 1},
		step{script: "mkdir -p p/src; echo one > p/src/a; " + w + "import task p; echo two |" + w + "put task /workspace/src/b;" + w + "get task ./src/b", stdout: "two\n"},
		step{script: w + "ls task src", stdout: "MODE  SIZE  MODIFIED …NAME\n0644  4 … a\n0644  4 … b\n"},
		step{script: w + "ls task --json", stdout: `[{"name":"src","type":"dir",…}]` + "\n"},
		step{script: w + "get task ../x", stderr: `bulkhead: "../x" is not a path in the workspace…`, exit: 1},
		step{script: w + "ls task absent --json", stdout: `{"error":{"code":"not_found",…`, exit: 1},
		step{script: w + "snapshot task > id; wc -l < id | tr -d ' ';" + w + "snapshots task | grep -c $(cat id)", stdout: "1\n1\n"},
		step{script: "bulkhead exec --workspace task --changes 'echo 1 > src/a; rm src/b'", stderr: "bulkhead: modified src/a\nbulkhead: deleted src/b\n"},
		step{script: "bulkhead exec --workspace task --atomic 'rm -r src; false'", exit: 1},
		step{script: w + "diff task $(cat id) --exclude b", stdout: "diff --git a/src/a b/src/a\nindex …\n--- a/src/a\n+++ b/src/a\n@@ -1 +1 @@\n-one\n+1\n"},
		step{script: w + "fork task old --from $(cat id);" + w + "export old - | tar -t", stdout: "src/\nsrc/a\nsrc/b\n"},
		step{script: "undo=$(" + w + "restore task $(cat id));" + w + "get task src/a;" + w + "restore task $undo | cmp - id", stdout: "one\n"},
		step{script: w + "export task p", stderr: `bulkhead: "src/a" exists already…--overwrite` + "\n", exit: 1},
		step{script: w + "stage fresh p --absent answer > m;" + w + "verify fresh m; cat m", stdout: `{"digest":"…","files":[{"path":"src/a","size":4,"sha256":"2c8b08da…"}],"absent":["answer"]}` + "\n"},
		step{script: "id=$(" + w + "snapshot --dir p); rm -r p/src;" + w + "restore --dir p $id > /dev/null;" + w + "delete --dir p; cat p/src/a", stdout: "one\n"},
		step{script: "mkdir gone; bulkhead exec --dir gone :; rmdir gone;" + w + "delete --dir gone;" + w + "list | grep -c gone", stdout: "0\n", exit: 1},
		step{script: w + "delete task;" + w + "delete task", stderr: `bulkhead: there is no workspace "task"…`, exit: 1},
		step{script: w + "snapshoot task", stderr: `bulkhead: …Did you mean "snapshot"?` + "\n", exit: 1},
	)
}

func TestExecsCommands(t *testing.T) {
	const job = `bulkhead exec --id job 'echo ran >> runs; echo out; echo err >&2; exit 2'`
	newSession(t).run(
		step{script: job + ";" + job, stdout: "out\nout\n", stderr: "err\nerr\n", exit: 2},
		step{script: "bulkhead exec 'cat runs'", stdout: "ran\n"},
		step{script: "bulkhead exec --id job :", stderr: `bulkhead: the id "job" belongs to another request…`, exit: 125},
		step{script: "bulkhead execs logs job", stdout: "out\n", stderr: "err\n"},
		step{script: "bulkhead execs show job", stdout: "id  … job\nstatus … failed\n…plugin sha256 …\n\n    echo ran >> runs;…"},
		step{script: "bulkhead execs show job --json", stdout: `{"id":"job",…"result":{…"exit_code":2…"receipt":{"source_sha256":…`},
		step{
			script: `bulkhead exec --id slow 'echo first; sleep 50' > /dev/null 2>&1 & host=$!
				until bulkhead execs logs slow 2>&1 | grep -q first; do sleep 0.05; done
				bulkhead execs logs slow --follow & { kill -KILL $host; wait; } 2> /dev/null; bulkhead execs list --most 1`,
			stdout: "first\nID …\nslow  lost …\n",
		},
	)
}
