# The main job: each backend takes up what the one before it left in a workspace, and a runaway is killed.
bulkhead exec --workspace job "seq 6 | awk '{ n += \$1 } END { print n }' | tee n"
bulkhead exec --workspace job --kind module --input '{"by": 2}' 'import fs from "node:fs/promises";
  export default async ({by}) => { await fs.writeFile("n", by * await fs.readFile("n", "utf8") + "\n") }'
bulkhead exec --workspace job --backend container '/bin/cat n'
bulkhead exec --kind module --timeout 300ms 'for (;;);' 2> /dev/null || echo "exit $?"
