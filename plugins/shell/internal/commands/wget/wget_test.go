package wget_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

const (
	// prelude gives `said`, which shows the log without its times, and `sent`, which shows what is not usual in a request.
	prelude = `said() { wget "$@" 2>&1 | grep -v -e '^$' -e ^Connecting -e ^Reusing -e ' 0K' | sed -E 's/[0-9-]{10} [0-9:]{8}/NOW/; s/\([0-9.]+ .B.s\) //'; }
sent() { wget -qO- "$@" | grep -v -e ^Accept -e '^User-Agent: Wget/1.21.3$'; }
`
	alphabet = "abcdefghijklmnopqrstuvwxyz"
	gateway  = "only Bulkhead has a gateway"
)

func TestWget(t *testing.T) {
	cases := []shelltest.Case{
		{
			Name: "log", Script: `said "$URL/redirect/a?to=/file?size=2048"`,
			Stdout: "--NOW--  URL/redirect/a?to=/file?size=2048\nHTTP request sent, awaiting response... 302 Found\nLocation: /file?size=2048 [following]\n" +
				"--NOW--  URL/file?size=2048\nHTTP request sent, awaiting response... 200 OK\nLength: 2048 (2.0K) [text/plain]\n" +
				"Saving to: ‘a?to=%2Ffile?size=2048’\nNOW - ‘a?to=%2Ffile?size=2048’ saved [2048/2048]\n",
		},
		{Name: "brief log", Script: `said -nv $URL/file; said -nv $URL/text?status=404`, Stdout: "NOW URL:URL/file [26/26] -> \"file\" [1]\nURL/text?status=404:\nNOW ERROR 404: Not Found.\n"},
		{Name: "log in a file", Script: `wget -o log $URL/file; wget -a log $URL/file; grep -c saved log`, Stdout: "2\n"},
		{Name: "headers", Script: `wget -qS -O /dev/null $URL/text 2>&1 | sort`, Stdout: "  Content-Length: 0\n  Content-Type: text/plain\n  HTTP/1.1 200 OK\n"},
		{Name: "names", Script: `wget -q $URL/file $URL/file $URL/file/ $URL/file/a%20b%2F; wget -qP p/q $URL/file; find . -type f | sort; date -r file +%F`, Stdout: "./a b%2F\n./f\n./file\n./file.1\n./index.html\n./p/q/file\n2020-02-03\n"},
		{Name: "one document", Script: `printf '%s\r\n' $URL/text?body=b '' $URL/text?body=c | wget -qO f -i - $URL/text?body=a; cat f`, Stdout: "abc"},
		{Name: "no clobber", Script: `wget -q -nc $URL/file/f; echo $?; wget -q -nc -O f $URL/file; echo $?; cat f`, Stdout: "0\n1\nabcde"},
		{Name: "resume", Script: `wget -qc $URL/file/f; wget -qc $URL/file/f; cat f; truncate -s 3 f; wget -qcO f $URL/file; cat f`, Stdout: alphabet + alphabet},
		{Name: "resume without ranges", Script: `wget -qcO f $URL/text?body=abcdefg; cat f`, Stdout: "abcdefg"},
		{Name: "newer", Script: `wget -qN $URL/file/f; cat f; touch -d 2019-01-01 f; wget -qN $URL/file/f; cat f`, Stdout: "abcde" + alphabet},
		{
			Name: "suggested names", Stdout: "end\nf\nf.1\n",
			Script: `wget -q --content-disposition "$URL/text?h=Content-Disposition:attachment%3Bfilename=../f"; wget -q --trust-server-names $URL/redirect?to=/file/end; ls`,
		},
		{Name: "spider", Script: `wget -q --spider $URL/file; echo $?; wget -q --spider $URL/text?status=404; echo $?; ls`, Stdout: "0\n8\nf\n"},
		{
			Name: "requests", Script: `sent --header 'A: b' -U me --referer r --post-data a=b $URL/echo; sent --method put --body-file f --header Content-Type:x $URL/echo`,
			Stdout: "POST /echo\nA: b\nContent-Length: 3\nContent-Type: application/x-www-form-urlencoded\nReferer: r\nUser-Agent: me\na=b\n" +
				"PUT /echo\nContent-Length: 5\nContent-Type: x\nabcde\n",
		},
		{
			Name: "redirected post", Script: `for s in 302 307; do sent --post-file f "$URL/redirect?to=/echo&status=$s" | grep -v Type; done`,
			Stdout: "GET /echo\nPOST /echo\nContent-Length: 5\nabcde\n",
		},
		{Name: "login", Script: `sent --user me --password pw $URL/private; sent "http://me:pw@${URL#http://}/private"; wget -q $URL/private`, Stdout: "welcome\nwelcome\n", Status: 6},
		{
			Name: "credentials stay at their origin", Script: `sent --header 'Authorization: a' "$URL/redirect?to=$OTHER/echo"`, Stdout: "GET /echo\n",
			Differs: "Wget 1.21 sends them on",
		},
		{
			Name: "cookies", Stdout: "GET /echo\nCookie: a=1\nGET /echo\nCookie: a=1\n",
			Script: `sent --save-cookies jar --keep-session-cookies "$URL/redirect?to=/echo&h=Set-Cookie:a=1"; sent --load-cookies jar $URL/echo`,
		},
		{Name: "compression", Script: `sent --compression=auto "$URL/text?body=x&coding=gzip"`, Stdout: "x\n"},
		{Name: "body of an error", Script: `wget -qO- --content-on-error "$URL/text?body=why&status=500"`, Stdout: "why", Status: 8},
		{Name: "retry", Script: `sent --waitretry 0 --retry-on-http-error 503 "$URL/flaky?failures=2"`, Stdout: "at last\n"},
		{Name: "cut", Script: `wget -qO- -t 2 --waitretry 0 $URL/cut`, Stdout: "half", Status: 4},
		{
			Name: "statuses", Stdout: "4 8 1 1 2 8 3 ",
			Script: `try() { wget "$@" &> /dev/null; echo -n "$? "; }; try -T 0.05 -t 1 $URL/stall; try $URL/redirect; try; try -O no/x $URL/file
				try --nope; try $URL/text?status=404 $URL/file; try --post-file none $URL`,
		},
		{Name: "refused, even in silence", Script: `wget -q "$URL/redirect?to=https://a.test"`, Stderr: "wget: refused a.test: it is not allowed\n", Status: 4, Differs: gateway},
		{Name: "faults", Script: `for h in resolve connect tls; do wget -q $h.test; echo -n "$? "; done`, Stdout: "4 4 5 ", Differs: gateway},
		{
			Name: "insecure", Script: `wget --no-check-certificate $URL`, Status: 2, Differs: gateway,
			Stderr: "wget: option --no-check-certificate is refused: the host's gateway makes and checks every TLS connection\n",
		},
	}
	for i := range cases {
		cases[i].Script, cases[i].Files = prelude+cases[i].Script, map[string]string{"f": "abcde"}
	}
	shelltest.RunOnline(t, testweb.Start(t, testweb.Pages()), cases)
}
