package archive_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

// tree makes the files that most cases pack.
const tree = `mkdir -p d/sub d/empty; seq 1000 > d/n.txt; echo hi > d/sub/run; chmod 755 d/sub/run; ln -s n.txt d/link; echo x > d/x.log
`

func TestCompressors(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name: "round trips",
			Script: `seq 5000 > f; cp f g
gzip f; xz -k g; zstd -q g; ls; gunzip f.gz; { cat f; xzcat g.xz; zstdcat g.zst; } | awk '{n += $1} END {print n}'; rm g; unxz g.xz; unzstd -qf --rm g.zst; ls; gzip -9c < f | zcat | wc -l`,
			Stdout: "f.gz\ng\ng.xz\ng.zst\n37507500\nf\ng\n5000\n",
		},
		{
			Name:   "empty input",
			Script: `for z in gzip xz zstd; do : | $z | $z -d | wc -c; done`,
			Stdout: "0\n0\n0\n",
		},
		{
			Name:   "members and plain data",
			Script: `echo a | gzip > f.gz; echo b | gzip >> f.gz; echo c > p; zcat f.gz; zcat -f p f.gz; gzip -t f.gz; gunzip f; cat f`,
			Stdout: "a\nb\nc\na\nb\na\nb\n",
		},
		{
			Name:   "modes and times survive",
			Script: `echo a > f; chmod 600 f; touch -d @1000000000 f; gzip f; gunzip f.gz; stat -c '%a %Y' f`,
			Stdout: "600 1000000000\n",
		},
		{
			Name:   "refusals",
			Script: `echo a > f; mkdir d; gzip gone; gzip d; echo $?; gunzip f; echo $?; gzip -k f; gzip f; echo $?; gzip f.gz; ls`,
			Stdout: "2\n2\n2\nd\nf\nf.gz\n",
			Stderr: `gzip: gone: No such file or directory
gzip: d is a directory -- ignored
gzip: f: unknown suffix -- ignored
gzip: f.gz already exists;	not overwritten
gzip: f.gz already has .gz suffix -- unchanged
`,
		},
		{
			Name:   "damage leaves the input",
			Script: `echo plain > p.gz; seq 9999 | gzip | head -c 99 > t.gz; gunzip p.gz t.gz 2>&1 | grep .; ls`,
			Stdout: `gzip: p.gz: not in gzip format
gzip: t.gz: unexpected end of file
p.gz
t.gz
`,
		},
		{
			Name:   "directories",
			Script: tree + `rm d/link; gzip -r d; find d -type f | sort; gunzip -r d; cat d/sub/run`,
			Stdout: "d/n.txt.gz\nd/sub/run.gz\nd/x.log.gz\nhi\n",
		},
	})
}

func TestTar(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "round trips",
			Script: tree + `for f in a.tar a.tgz a.tar.xz a.tar.zst; do tar -caf $f d; rm -rf o; mkdir o; tar xf $f -C o; wc -c o/d/n.txt; done; stat -c '%a %n' o/d/sub/run o/d/empty; readlink o/d/link; wc -c < a.tar; tar czf - -C d sub | tar tzf -`,
			Stdout: `3893 o/d/n.txt
3893 o/d/n.txt
3893 o/d/n.txt
3893 o/d/n.txt
755 o/d/sub/run
755 o/d/empty
n.txt
10240
sub/
sub/run
`,
		},
		{
			Name:   "listing",
			Script: tree + `ln d/n.txt d/same; tar cvf a.tar --sort=name --owner=me:7 --group=0 --mtime=@0 2>/dev/null --exclude='*.log' d; tar tvf a.tar; tar xf a.tar -O d/sub/run`,
			Stdout: `d/
d/empty/
d/link
d/n.txt
d/same
d/sub/
d/sub/run
drwxr-xr-x me/root           0 1970-01-01 00:00 d/
drwxr-xr-x me/root           0 1970-01-01 00:00 d/empty/
lrwxrwxrwx me/root           0 1970-01-01 00:00 d/link -> n.txt
-rw-r--r-- me/root        3893 1970-01-01 00:00 d/n.txt
hrw-r--r-- me/root           0 1970-01-01 00:00 d/same link to d/n.txt
drwxr-xr-x me/root           0 1970-01-01 00:00 d/sub/
-rwxr-xr-x me/root           3 1970-01-01 00:00 d/sub/run
hi
`,
		},
		{
			Name:   "choosing members",
			Script: tree + `tar cf a.tar --sort=name d; mkdir o; tar xvf a.tar -C o --strip-components=1 d/sub; tar tf a.tar --wildcards '*.txt'; find o | sort; tar xf a.tar gone`,
			Stdout: "d/sub/\nd/sub/run\nd/n.txt\no\no/sub\no/sub/run\n",
			Stderr: `tar: gone: Not found in archive
tar: Exiting with failure status due to previous errors
`,
			Status: 2,
		},
		{
			Name:   "lists and appending",
			Script: tree + `printf 'd/x.log\nd/link\n' | tar cf a.tar -T -; tar rf a.tar -C d/sub run; tar tf a.tar; tar cf b.tar --remove-files d/sub; ls d`,
			Stdout: "d/x.log\nd/link\nrun\nempty\nlink\nn.txt\nx.log\n",
		},
		{
			Name:   "existing files",
			Script: `echo old > f; tar cf a.tar f; echo new > f; tar xkf a.tar; tar xf a.tar --skip-old-files; cat f; tar xf a.tar; cat f`,
			Stdout: "new\nold\n",
			Stderr: `tar: f: Cannot open: File exists
tar: Exiting with failure status due to previous errors
`,
		},
		{
			Name:   "errors",
			Script: `tar cf a.tar gone; tar xf gone.tar; seq 999 > text; tar tf text 2>&1 | head -n 1; tar cf a.tar 2>&1 | head -n 1; tar cf a.tar "$PWD/text" 2>&1`,
			Stdout: "tar: This does not look like a tar archive\ntar: Cowardly refusing to create an empty archive\ntar: Removing leading `/' from member names\n",
			Stderr: `tar: gone: Cannot stat: No such file or directory
tar: Exiting with failure status due to previous errors
tar: gone.tar: Cannot open: No such file or directory
tar: Error is not recoverable: exiting now
`,
		},
	})
}

func TestZip(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "round trip",
			Script: tree + `zip -qry a d -x '*.log'; unzip -Z1 a.zip | sort; unzip -q a.zip -d o; wc -c o/d/n.txt; stat -c %a o/d/sub/run; readlink o/d/link; unzip -tq a.zip; unzip -p a.zip '*/run'`,
			Stdout: `d/
d/empty/
d/link
d/n.txt
d/sub/
d/sub/run
3893 o/d/n.txt
755
n.txt
No errors detected in compressed data of a.zip.
hi
`,
		},
		{
			Name:   "messages",
			Script: `echo a > a; mkdir d; touch -d @1000000000 a d; zip z.zip a d; zip z.zip a; unzip -l z.zip; unzip z.zip -d o; unzip -t z.zip; zip -d z.zip a; unzip -qq z.zip gone`,
			Stdout: `  adding: a (stored 0%)
  adding: d/ (stored 0%)
updating: a (stored 0%)
Archive:  z.zip
  Length      Date    Time    Name
---------  ---------- -----   ----
        2  2001-09-09 01:46   a
        0  2001-09-09 01:46   d/
---------                     -------
        2                     2 files
Archive:  z.zip
 extracting: o/a                     
   creating: o/d/
Archive:  z.zip
    testing: a                        OK
    testing: d/                       OK
No errors detected in compressed data of z.zip.
deleting: a
`,
			Stderr: "caution: filename not matched:  gone\n",
			Status: 11,
		},
		{
			Name:   "adding to an archive that has two names",
			Script: `seq 99 > a; echo b > b; zip -q z a; ln z.zip other; zip -q z b; unzip -p z | wc -l`,
			Stdout: "100\n",
		},
		{
			Name:   "existing files",
			Script: `echo old > f; zip -q z f; echo new > f; unzip -qn z; cat f; unzip -q z 2>/dev/null; echo $?; cat f; unzip -qo z; cat f`,
			Stdout: "new\n1\nnew\nold\n",
		},
		{
			Name:   "errors",
			Script: `zip z gone; echo $?; unzip gone`,
			Stdout: `	zip warning: name not matched: gone

zip error: Nothing to do! (z.zip)
12
`,
			Stderr: "unzip:  cannot find or open gone, gone.zip or gone.ZIP.\n",
			Status: 9,
		},
	})
}

func TestCompressingALink(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{
			Name:   "leaves it alone",
			Script: `echo x > f; ln -s f l; gzip l; ls; gzip -c l | zcat`,
			Stdout: "f\nl\nx\n",
			Stderr: "gzip: l: Too many levels of symbolic links\n",
		},
	})
}

func TestUnpackingOverAnotherKindOfFile(t *testing.T) {
	const swapped = `mkdir s; echo 1 > f; echo 2 > s/g; tar cf a.tar f s; rm -r f s; mkdir f; echo old > s; `
	shelltest.Run(t, []shelltest.Case{
		{Name: "replaces it", Script: swapped + `tar xf a.tar; cat f s/g`, Stdout: "1\n2\n"},
		{Name: "unless told not to", Script: swapped + `tar xkf a.tar 2> /dev/null; ls -F; cat s`, Stdout: "a.tar\nf/\ns\nold\n"},
		{Name: "or it holds files", Script: swapped + `touch f/kept; tar xf a.tar 2> /dev/null; ls f`, Stdout: "kept\n"},
	})
}
