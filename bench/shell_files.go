package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
)

// writeShellFiles makes a tree of source files and an edited copy of it, a 20 MB log and 10 MB of JSON.
func writeShellFiles(dir string) error {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var log, users []byte
	for second := 0; len(log) < 20e6; second++ {
		log = fmt.Appendf(log, "10.0.%d.%d - - [01/Jan/2026:%02d:%02d:%02d +0000] \"%s /%s/%d HTTP/1.1\" %s %d \"-\" \"%s\"\n",
			random.IntN(16), random.IntN(256), second/3600%24, second/60%60, second%60, pick("GET", "GET", "POST"),
			pick("api/users", "api/orders", "static"), random.IntN(10000), pick("200", "200", "200", "404", "500"),
			random.IntN(5000), pick("Mozilla/5.0 (X11; Linux x86_64)", "curl/8.5.0"))
	}
	for id := 0; len(users) < 10e6; id++ {
		users = fmt.Appendf(users, `,{"id":%d,"name":"user %[1]d","active":%s,"score":%d,"tags":[%q,%q],"address":{"city":%q}}`,
			id, pick("true", "false"), random.IntN(100), pick("red", "green"), pick("new", "old"), pick("Oslo", "Lima", "Kyoto"))
	}
	users[0] = '['
	return errors.Join(
		writeWithParents(filepath.Join(dir, "access.log"), log),
		writeWithParents(filepath.Join(dir, "users.json"), append(users, "]\n"...)),
		copyLibrary(dir),
	)
}
