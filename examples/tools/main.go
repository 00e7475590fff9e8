// Command tools gives a guest a database, two web APIs, skills and a memory, and no credential for any of them.
//
//	cd examples/tools
//	export DATABASE_URL=... ANTHROPIC_API_KEY=... BRAVE_API_KEY=... MODEL=...
//	go run . MEMORY_DIR
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/host"
)

// task is what a model might write, given the backend's ToolDeclarations and /skills/SKILL.md.
const task = `
import { query } from "tools:db";
import { recall, remember } from "tools:memory";
import { search, generate } from "/skills/research.mjs";

export default async ({ model }) => {
  const { rows } = await query({ sql: "select current_setting($1)", params: ["server_version"] });
  const topic = "PostgreSQL " + parseInt(rows[0][0]) + " release notes";
  const [known] = await recall({ about: topic });
  if (known) return "remembered: " + known.text;

  const pages = await search(topic);
  const text = await generate("Summarise in a sentence:\n" + pages.map((page) => page.description).join("\n"), model);
  await remember({ key: topic, text });
  return text;
};`

func main() {
	bulkhead.Main()
	if len(os.Args) != 2 {
		log.Fatal("name a folder for the agent's memory")
	}
	answer, err := run(context.Background(), host.Options{}, os.Getenv("DATABASE_URL"), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func run(ctx context.Context, options host.Options, databaseURL, memoryDir string) (string, error) {
	db, err := openDatabase(ctx, databaseConfig{URL: databaseURL, MaxRows: 200})
	if err != nil {
		return "", err
	}
	defer db.pool.Close()
	options.ConfigFile, options.Tools = "config.hcl", append((&memory{dir: memoryDir}).tools(), db.tool())
	h, err := bulkhead.Open(options)
	if err != nil {
		return "", err
	}
	defer h.Close()

	input, _ := json.Marshal(map[string]string{"model": os.Getenv("MODEL")})
	result, err := h.Exec(ctx, host.Request{Workspace: "research", Source: task, Input: input})
	if err != nil {
		return "", err
	}
	if result.Status != host.Completed {
		return "", fmt.Errorf("the task is %s: %s%s", result.Status, result.Message, result.Stderr)
	}
	var answer string
	err = json.Unmarshal(result.Value, &answer)
	return answer, err
}
