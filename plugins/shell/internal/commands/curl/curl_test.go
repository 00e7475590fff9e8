package curl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testweb"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

const (
	// prelude keeps the real curl's meter quiet, and gives `sent`, which shows what is not usual in a request.
	prelude = `curl() { command curl -sS "$@"; }
sent() { curl "$@" | grep -av -e '^Accept: \*/\*$' -e '^User-Agent: curl/7.88.1$' -e '^Content-Type: application/x-www' | tr -d '\r'; }
`
	alphabet = "abcdefghijklmnopqrstuvwxyz"
	gateway  = "only Bulkhead has a gateway"
)

func run(t *testing.T, cases []shelltest.Case) {
	t.Helper()
	for i := range cases {
		cases[i].Script, cases[i].Files = prelude+cases[i].Script, map[string]string{"f.txt": "one\ntwo\n", "d/a b": "x"}
	}
	shelltest.RunOnline(t, testweb.Start(t, testweb.Pages()), cases)
}

func TestRequests(t *testing.T) {
	run(t, []shelltest.Case{
		{Name: "plain", Script: `curl "${URL#http://}/x/../echo/a%2Fb?c=|#d"`, Stdout: "GET /echo/a%2Fb?c=|\nAccept: */*\nUser-Agent: curl/7.88.1\n"},
		{
			Name: "headers", Script: `printf 'C: 3\r\nD: 4\n' > h; curl -X DELETE -H 'a: 1' -H 'A: 2' -H 'B;' -H Accept: -A '' -H @h $URL/echo`,
			Stdout: "DELETE /echo\nA: 1 | 2\nB: \nC: 3\nD: 4\n",
		},
		{
			Name: "options that are headers", Script: `sent -A me -e there -u a:b -r 1-2 -b c=d --compressed -z 'Jan 1 2021' $URL/echo`,
			Stdout: "GET /echo\nAccept-Encoding: deflate, gzip, br, zstd\nAuthorization: Basic YTpi\nCookie: c=d\n" +
				"If-Modified-Since: Fri, 01 Jan 2021 00:00:00 GMT\nRange: bytes=1-2\nReferer: there\nUser-Agent: me\n",
		},
		{Name: "user in the URL", Script: `curl "http://me:pw@${URL#http://}/private"`, Stdout: "welcome\n"},
		{
			Name: "data", Script: `sent -d a=1 -d @f.txt --data-raw @x --data-binary @f.txt -d @- $URL/echo`, Stdin: "in\n",
			Stdout: "POST /echo\nContent-Length: 25\na=1&onetwo&@x&one\ntwo\n&in\n",
		},
		{Name: "empty data", Script: `sent -d '' $URL/echo`, Stdout: "POST /echo\nContent-Length: 0\n"},
		{
			Name: "encoded data", Script: `sent --data-urlencode 'a=b c&' --data-urlencode =x=y --data-urlencode n@f.txt --data-urlencode é $URL/echo`,
			Stdout: "POST /echo\nContent-Length: 36\na=b+c%26&x%3Dy&n=one%0Atwo%0A&%C3%A9\n",
		},
		{Name: "query", Script: `sent -G -d a=1 --data-urlencode 'b=c d' "$URL/echo?x"; sent --url-query 'e=f g' $URL/echo`, Stdout: "GET /echo?x&a=1&b=c+d\nGET /echo?e=f+g\n"},
		{
			Name: "json", Script: `sent -X PATCH --json '{"a":' --json @- $URL/echo`, Stdin: "1}",
			Stdout: "PATCH /echo\nAccept: application/json\nContent-Length: 7\nContent-Type: application/json\n{\"a\":1}\n",
		},
		{
			Name:   "form",
			Script: `sent -F 'a="b;c"' -F f=@f.txt -F 'g=<f.txt;type=a/b;charset=x' -F 'h=@d/a b;filename=y"z' --form-string i=@j $URL/echo`,
			Stdout: "POST /echo\nContent-Type: multipart/form-data; boundary=BOUNDARY\n" + strings.ReplaceAll(
				"@\"a\"\n\nb;c\n@\"f\"; filename=\"f.txt\"\nContent-Type: text/plain\n\none\ntwo\n\n"+
					"@\"g\"\nContent-Type: a/b;charset=x\n\none\ntwo\n\n@\"h\"; filename=\"y%22z\"\nContent-Type: application/octet-stream\n\nx\n@\"i\"\n\n",
				"@", "--BOUNDARY\nContent-Disposition: form-data; name=") + "@j\n--BOUNDARY--\n",
		},
		{
			Name: "uploads", Script: `sent -T 'd/a b' $URL/echo/; sent -T - $URL/echo; sent -T <(echo piped) $URL/echo`, Stdin: "in",
			Stdout: "PUT /echo/a%20b\nContent-Length: 1\nx\nPUT /echo\nTransfer-Encoding: chunked\nin\nPUT /echo\nTransfer-Encoding: chunked\npiped\n",
		},
		{
			Name: "large bodies", Script: `curl "$URL/file?size=3000000" | tee big | curl -T - $URL/digest; curl --data-binary @big $URL/digest`,
			Stdout: strings.Repeat("3000000 d6cf32dbb23114747b830011f8d26023eda7c54e0ef816ca9d1925e234b12ca1\n", 2),
		},
		{
			Name: "several", Script: `sent -d a $URL/echo --next -sS -g "$URL/echo?a[b]={}" "$URL/echo?c[]"`,
			Stdout: "POST /echo\nContent-Length: 1\naGET /echo?a[b]={}\nGET /echo?c[]\n",
		},
		{Name: "globs", Script: `curl "$URL/text?body={a,b}[08-10:2]" "$OTHER/text?body=[x-y]\{\}[]"`, Stdout: "a08a10b08b10x{}[]y{}[]"},
	})
}

func TestRedirectsAndCookies(t *testing.T) {
	run(t, []shelltest.Case{
		{Name: "not followed", Script: `curl -w '%{http_code} %{redirect_url}' "$URL/redirect?to=x"`, Stdout: "moved\n302 URL/x"},
		{
			Name: "methods", Script: `for s in 301 303 307; do sent -L -d a "$URL/redirect?to=/echo&status=$s"; done; sent -L --post302 -d a "$URL/redirect?to=/echo"`,
			Stdout: "GET /echo\nGET /echo\nPOST /echo\nContent-Length: 1\na\nPOST /echo\nContent-Length: 1\na\n",
		},
		{
			Name:   "credentials",
			Script: `for to in $URL $OTHER; do sent -L -u a:b -H 'Cookie: c' -H 'X: y' "$URL/redirect?to=$to/echo"; done; sent --location-trusted -u a:b "$URL/redirect?to=$OTHER/echo"`,
			Stdout: "GET /echo\nAuthorization: Basic YTpi\nCookie: c\nX: y\nGET /echo\nX: y\nGET /echo\nAuthorization: Basic YTpi\n",
		},
		{
			Name: "each head", Script: `curl -IL -w '%{num_redirects} %{url_effective}' "$URL/redirect?to=/text" | grep -av Content | tr -d '\r'`,
			Stdout: "HTTP/1.1 302 Found\nLocation: /text\n\nHTTP/1.1 200 OK\n\n1 URL/text\n",
		},
		{Name: "loop", Script: `curl -L --max-redirs 2 $URL/redirect`, Stderr: "curl: (47) Maximum (2) redirects followed\n", Status: 47},
		{
			Name: "jar",
			Script: `curl -c jar "$URL/text/x?h=Set-Cookie:a=1&h=Set-Cookie:b=2%3BPath=/%3BHttpOnly%3BExpires=Wed,%2001%20Jan%202048%2000:00:00%20GMT&h=Set-Cookie:c=3%3BDomain=other.test"
				grep 127 jar; sent -b jar $URL/echo; curl -b jar -c jar "$URL/text?h=Set-Cookie:b=%3BMax-Age=0%3BPath=/"; grep -c 127 jar`,
			Stdout: "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t2461449600\tb\t2\n127.0.0.1\tFALSE\t/text/\tFALSE\t0\ta\t1\nGET /echo\nCookie: b=2\n1\n",
		},
		{Name: "across a redirect", Script: `sent -L -b none "$URL/redirect?to=/echo&h=Set-Cookie:s=1"`, Stdout: "GET /echo\nCookie: s=1\n"},
	})
}

func TestOutput(t *testing.T) {
	const attachment = `"$URL/text?body=x&h=Content-Disposition:attachment%3Bfilename=`
	run(t, []shelltest.Case{
		{Name: "headers", Script: `curl -i -D h "$URL/text?body=x&status=404"; wc -l < h`, Stdout: "HTTP/1.1 404 Not Found\r\nContent-Length: 1\r\nContent-Type: text/plain\r\n\r\nx4\n", Differs: "the order of headers"},
		{Name: "headers alone", Script: `curl -D - -o /dev/null "$URL/text?body=x" | sort`, Stdout: "\r\nContent-Length: 1\r\nContent-Type: text/plain\r\nHTTP/1.1 200 OK\r\n"},
		{
			Name:   "files",
			Script: `curl -o a $URL/file -RO "$URL/file/n.txt?size=2" -o 'p/#1' --create-dirs "$URL/text?body={b,}" "$URL/text?body=rest" 2>/dev/null; cat a n.txt p/b; date -r n.txt +%F`,
			Stdout: "rest" + alphabet + "abb2020-02-03\n",
		},
		{Name: "empty file", Script: `curl -o f.txt $URL/text; curl --output-dir d -O $URL/text; wc -c < f.txt; ls d`, Stdout: "0\na b\ntext\n"},
		{Name: "kept file", Script: `curl --no-clobber -o f.txt $URL/file; curl -z f.txt -o f.txt $URL/file; cat f.txt f.txt.1`, Stdout: "one\ntwo\n" + alphabet},
		{Name: "suggested name", Script: `cd d; curl -OJ ` + attachment + `%22../../up%22"; ls`, Stdout: "a b\nup\n"},
		{Name: "suggested name is taken", Script: `curl -OJ ` + attachment + `f.txt" 2>&-; echo $?; cat f.txt`, Stdout: "23\none\ntwo\n"},
		{Name: "resume", Script: `curl -r 0-4 -o a $URL/file; curl -C - -o a $URL/file; curl -C - -o a $URL/file; cat a; curl -C 24 $URL/file`, Stdout: alphabet + "yz"},
		{
			Name: "no ranges", Script: `curl -C - -o f.txt "$URL/text?body=abc"; cat f.txt`, Stdout: "one\ntwo\n",
			Stderr: "curl: (33) HTTP server doesn't seem to support byte ranges. Cannot resume.\n",
		},
		{
			Name: "compressed", Script: `for c in gzip deflate raw br zstd; do curl --compressed "$URL/text?body=$c&coding=$c"; done; curl "$URL/text?body=!&coding=gzip" | gunzip`,
			Stdout: "gzipdeflaterawbrzstd!",
		},
		{
			Name:   "write-out",
			Script: `curl -o a -w '%{http_code} %{size_download} %{content_type} %{method} %{filename_effective} %header{accept-ranges} 5%%\t%{stderr}e\n%{onerror}no' $URL/file; curl -o a -w '%{json}' $URL/file | jq -c '[.exitcode, .errormsg, .time_total > 0]'`,
			Stdout: "200 26 text/plain GET a bytes 5%\t[0,null,true]\n", Stderr: "e\n",
		},
		{
			Name: "verbose", Script: `curl -v -d a $URL/text 2>&1 | grep -a '^[<>] [PHC]' | grep -av Host | tr -d '\r' | sort`,
			Stdout: "< Content-Length: 0\n< Content-Type: text/plain\n< HTTP/1.1 200 OK\n> Content-Length: 1\n> Content-Type: application/x-www-form-urlencoded\n> POST /text HTTP/1.1\n",
		},
		{Name: "streams", Script: `read line < <(exec curl -sN "$URL/stall?body=now%0A"); echo $line; kill $!`, Stdout: "now\n"},
	})
}

func TestFailures(t *testing.T) {
	const notFound = "curl: (22) The requested URL returned error: 404\n"
	cases := []shelltest.Case{
		{Name: "fail", Script: `curl -f -o a "$URL/text?status=404&body=x"; echo $?; ls a 2>&-`, Stdout: "22\n", Stderr: notFound, Status: 2},
		{Name: "with body", Script: `curl --fail-with-body "$URL/text?status=404&body=x"`, Stdout: "x", Stderr: notFound, Status: 22},
		{Name: "silent", Script: `command curl -sf -w '%{http_code}' "$URL/text?status=500"`, Stdout: "500", Status: 22},
		{Name: "the last counts", Script: `curl -f "$URL/text?status=404" $URL/text; echo $?; curl --fail-early -f "$URL/text?status=404" $URL/file`, Stdout: "0\n", Stderr: notFound + notFound, Status: 22},
		{Name: "cut", Script: `curl --remove-on-error -o a $URL/cut; ls`, Stdout: "d\nf.txt\n", Stderr: "curl: (18) transfer closed with 6 bytes remaining to read\n"},
		{Name: "timeout", Script: `curl -m 0.05 -w '%{http_code}' $URL/stall 2>&1 | tr -d 1-9 | cut -c 1-28; curl -m 0.05 $URL/stall?body=x &> /dev/null`, Stdout: "curl: () Operation timed out\n000\n", Status: 28},
		{Name: "too large", Script: `curl --max-filesize 1k "$URL/file?size=1025"`, Stderr: "curl: (63) Maximum file size exceeded\n", Status: 63},
		{Name: "no folder", Script: `curl -o no/a $URL/file`, Stderr: "curl: (23) Failure writing output to destination\n", Status: 23},
		{Name: "reader gone", Script: `curl "$URL/file?size=9000000" 2>&- | head -c 3; echo ${PIPESTATUS[0]}`, Stdout: "abc23\n"},
		{Name: "retry", Script: `curl --retry 2 --retry-delay 0.01 -o a "$URL/flaky?failures=2"; cat a`, Stdout: "at last\n", Differs: "it takes only whole seconds"},
		{Name: "retry and resume", Script: `curl --retry 1 -C - -o a $URL/flaky; cat a`, Stdout: "at last\n"},
		{
			Name: "statuses",
			Script: `try() { curl "$@" &> /dev/null; echo -n "$? "; }; try "$URL/a b"; try "$URL/[b]"; try -T none $URL; try -F a=@none $URL; try -O $URL/
				try --nope; try -m x $URL; try; try -I -d a $URL; try --proto =https $URL; try --compressed "$URL/text?body=abc&h=Content-Encoding:x"`,
			Stdout: "3 3 26 26 23 2 2 2 2 1 61 ",
		},
		{
			Name: "missing data", Script: `curl -d @none $URL/echo`, Stderr: "curl: Failed to open none: No such file or directory\n", Status: 26,
			Differs: "curl 7 posts nothing instead; curl 8 fails too",
		},
		{
			Name: "refused, even in silence", Script: `command curl -sL --retry 3 --retry-all-errors "$URL/redirect?to=https://a.test"`,
			Stderr: "curl: (7) refused a.test: it is not allowed\n", Status: 7, Differs: gateway,
		},
		{Name: "faults", Script: `for h in resolve connect tls; do curl $h.test 2>&-; echo -n "$? "; done`, Stdout: "6 7 60 ", Differs: gateway},
		{
			Name: "other schemes", Script: `command curl -s file:///workspace/f.txt`, Status: 1, Differs: gateway,
			Stderr: "curl: (1) Protocol \"file\" is not supported: the gateway carries only http and https\n",
		},
		{
			Name: "insecure", Script: `curl -k $URL`, Status: 2, Differs: gateway,
			Stderr: "curl: option --insecure is refused: the host's gateway makes and checks every TLS connection\n",
		},
	}
	for _, flag := range []string{"--proxy", "--resolve", "--connect-to", "--unix-socket"} {
		cases = append(cases, shelltest.Case{
			Name: flag, Script: "curl " + flag + " x $URL", Status: 2, Differs: gateway,
			Stderr: fmt.Sprintf("curl: option %s is refused: the host's gateway decides where each request goes\n", flag),
		})
	}
	run(t, cases)
	shelltest.Run(t, []shelltest.Case{{
		Name: "no network", Script: `curl -s https://a.test`, Status: 7, Differs: gateway,
		Stderr: "curl: (7) refused a.test: this backend has no network\n",
	}})
}
