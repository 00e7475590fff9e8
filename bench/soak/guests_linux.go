package main

import (
	"time"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// backends are named for their plugins.
var backends = []string{"shell", "module", "container"}

// The files of a workspace. Its name is written once, and the folder is emptied after each audit.
const (
	nameFile   = "name"
	workDir    = "work"
	ledgerFile = workDir + "/ledger"
)

// kind is a guest in both languages. It is given its exec's ID, its workspace's NAME, a number N and a FILE that only its
// caller uses.
type kind struct {
	name, shell, module string
	// A runaway must be killed for its limit.
	limit  sdk.Limit
	limits host.Limits
}

// Every guest first enters itself in the ledger, and says where it is.
const (
	shellPrelude = `echo "$ID" >> ` + ledgerFile + `; read -r here < ` + nameFile + `; echo "$here $ID"
mark() { echo "$EPOCHREALTIME" >&2; }
`
	modulePrelude = `import fs from "node:fs";
const { ID, NAME, N, FILE, HOME } = process.env, print = (text) => process.stdout.write(text);
fs.appendFileSync("` + ledgerFile + `", ID + "\n");
print(fs.readFileSync("` + nameFile + `", "utf8").trim() + " " + ID + "\n");
const mark = () => console.error(Date.now() / 1000), hang = () => setInterval(() => {}, 1000);
`
)

func (k *kind) source(backend string) string {
	if backend == "module" {
		return modulePrelude + k.module
	}
	return shellPrelude + k.shell
}

var (
	reckon = &kind{
		name:   "reckon",
		shell:  `for ((i = 1; i <= N; i++)); do ((sum += i)); done; echo "$sum"`,
		module: `let sum = 0; for (let i = 1; i <= N; i++) sum += i; console.log(sum); export default sum;`,
	}
	fail = &kind{
		name:   "fail",
		shell:  `echo "$ID" >&2; exit "$N"`,
		module: `console.error(ID); process.exit(+N);`,
	}
	write = &kind{
		name:   "write",
		shell:  `echo "$NAME $ID" > "$FILE"`,
		module: `fs.writeFileSync(FILE, NAME + " " + ID + "\n");`,
	}
	read = &kind{
		name:   "read",
		shell:  `read -r note < "$FILE"; echo "$note"`,
		module: `print(fs.readFileSync(FILE));`,
	}
	pipe = &kind{
		name:   "pipe",
		shell:  `tr a-z A-Z`,
		module: `for await (const chunk of process.stdin) print(chunk.toString().toUpperCase());`,
	}
	// litter leaves its workspace's name in the other two folders, and lists all such names there.
	litter = &kind{
		name:  "litter",
		shell: `for dir in /tmp "$HOME"; do cd "$dir"; : > "$NAME"; echo ws-*; done`,
		module: `for (const dir of ["/tmp", HOME]) {
  fs.writeFileSync(dir + "/" + NAME, "");
  console.log(fs.readdirSync(dir).filter((name) => name.startsWith("ws-")).join(" "));
}`,
	}

	wellBehaved = []*kind{reckon, reckon, reckon, reckon, write, write, read, read, fail, pipe, litter}
)

const outputLimit = 64 << 10

// A runaway marks the time while it is still within its limit. Each stops growing at many times that, and then hangs, so that a
// host that misses it fails a check and does not fill the machine.
var (
	hang = &kind{
		name: "hang", limit: sdk.LimitTimeout, limits: host.Limits{Timeout: 100 * time.Millisecond},
		shell:  `mark; sleep 1000`,
		module: `mark(); hang();`,
	}
	spin = &kind{
		name: "spin", limit: sdk.LimitTimeout, limits: host.Limits{Timeout: 100 * time.Millisecond},
		shell:  `mark; while :; do :; done`,
		module: `mark(); for (;;);`,
	}
	burn = &kind{
		name: "burn", limit: sdk.LimitCPU, limits: host.Limits{CPU: 30 * time.Millisecond},
		shell: spin.shell, module: spin.module,
	}
	hoard = &kind{
		name: "hoard", limit: sdk.LimitMemory, limits: host.Limits{Memory: 24 << 20},
		shell: `printf -v page '%4096s'; printf -v block "$page%.0s" {1..64}
for ((i = 0; i < 512; i++)); do ((i % 8 || i > 64)) || mark; heap[i]=$i$block; done; sleep 1000`,
		module: `globalThis.heap = [];
for (let i = 0; i < 128; i++) { if (i <= 16) mark(); heap.push(new Uint8Array(1 << 20).fill(1)); } hang();`,
	}
	// flood prints lines that name its workspace, so that its output is checked to the last byte.
	flood = &kind{
		name: "flood", limit: sdk.LimitOutput, limits: host.Limits{Output: outputLimit},
		shell:  `mark; yes "$NAME"`,
		module: `mark(); for (const lines = (NAME + "\n").repeat(1000); ; ) print(lines);`,
	}
	fill = &kind{
		name: "fill", limit: sdk.LimitDisk, limits: host.Limits{Disk: 256 << 10},
		shell: `for ((i = 0; i < 256; i++)); do ((i > 1)) || mark; head -c 131072 /dev/zero >> "$FILE" 2> /dev/null; done; sleep 1000`,
		module: `for (let i = 0; i < 256; i++) { if (i <= 1) mark(); fs.appendFileSync(FILE, new Uint8Array(128 << 10)); }
hang();`,
	}
	// swarm has no module, which can start no process.
	swarm = &kind{
		name: "swarm", limit: sdk.LimitProcesses, limits: host.Limits{Processes: 8},
		shell: `for ((i = 0; i < 64; i++)); do ((i > 6)) || mark; sleep 1000 & done; wait`,
	}

	runaways = []*kind{hang, spin, burn, hoard, flood, fill, swarm}
)
