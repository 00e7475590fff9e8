package markdown_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestConversion(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "a page",
			Script: `printf '\xef\xbb\xbf<title>t</title><script>x()</script><h1>Hi</h1><p>A <b>bold</b> <a href="/p">link</a></p><ul><li>one</li></ul><pre><code class="language-go">f()</code></pre><table><tr><th>k</th></tr><tr><td>v</td></tr></table>' > p.html
html-to-markdown --domain https://example.com -b '*' p.html | tr '\140' "'"`,
			Stdout: `# Hi

A **bold** [link](https://example.com/p)

* one

'''go
f()
'''

| k |
|---|
| v |
`,
			Differs: "no common system has this command",
		},
		{
			Name:    "deep nesting",
			Script:  `printf '<div>%.0s' {1..600} | html-to-markdown`,
			Stderr:  "html-to-markdown: html: open stack of elements exceeds 512 nodes\n",
			Status:  1,
			Differs: "no common system has this command",
		},
	})
}
