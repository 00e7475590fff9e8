import { z } from "zod";
import _ from "lodash";
import get from "lodash/get.js";
import { format, addDays, formatDistance } from "date-fns";
import YAML from "yaml";
import Papa from "papaparse";
import { marked } from "marked";

const user = z.object({ name: z.string().min(2), email: z.email(), tags: z.array(z.enum(["a", "b"])).default([]) });
console.log(user.parse({ name: "Al", email: "al@example.com" }), user.safeParse({ name: "A", email: "no" }).error.issues.map((issue) => issue.message));
console.log(_.groupBy([6.1, 4.2, 6.3], Math.floor), _.template("hi <%= who %>")({ who: "you" }), _.cloneDeep(new Map([[1, [2]]])), get({ a: [{ b: 1 }] }, "a[0].b"));
console.log(format(addDays(new Date(2024, 1, 28), 2), "EEEE d MMMM yyyy"), formatDistance(0, 9e7));
console.log(YAML.parse("a: [1, 2]\nb: &x {c: yes}\nd: *x\n"), YAML.stringify({ text: "two\nlines", list: [{ n: 1 }] }));
console.log(Papa.parse('a,b\n1,"x,y"\n', { header: true, dynamicTyping: true, skipEmptyLines: true }).data, Papa.unparse([{ a: 'q"' }]));
console.log(marked.parse("# Title\n\n*some* `code`\n\n| a |\n|---|\n| 1 |\n"));
