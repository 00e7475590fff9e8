package files_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestRm(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "removes",
			Script: `rm a.txt; rm -f nope; rm -f; rm -d empty; rm -rv src/lib; rm -rf src; ls`,
			Stdout: "removed 'src/lib/x.go'\nremoved directory 'src/lib'\nb.log\n",
		},
		{
			Name:   "links are not followed",
			Script: `ln -s src l; rm -r l; ls src`,
			Stdout: "lib\nmain.go\n",
		},
		{
			Name:   "asks",
			Script: `printf 'y\nn\n' | rm -i a.txt b.log; ls`,
			Stdout: "b.log\nempty\nsrc\n",
			Stderr: "rm: remove regular file 'a.txt'? rm: remove regular file 'b.log'? ",
		},
		{
			Name:   "failures",
			Script: `rm; rm nope; rm src; rm -d src; rm -r .; rm -r src/..; ls`,
			Stdout: "a.txt\nb.log\nempty\nsrc\n",
			Stderr: "rm: missing operand\nTry 'rm --help' for more information.\n" +
				"rm: cannot remove 'nope': No such file or directory\n" +
				"rm: cannot remove 'src': Is a directory\nrm: cannot remove 'src': Directory not empty\n" +
				"rm: refusing to remove '.' or '..' directory: skipping '.'\n" +
				"rm: refusing to remove '.' or '..' directory: skipping 'src/..'\n",
		},
	})
}

func TestMkdir(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "makes",
			Script: `mkdir -pv x/y/z src x/y/../w/
				mkdir -m 700 p
				mkdir -pm 1777 q/r
				(umask 077; mkdir u)
				stat -c %a x p q q/r u`,
			Stdout: "mkdir: created directory 'x'\nmkdir: created directory 'x/y'\n" +
				"mkdir: created directory 'x/y/z'\nmkdir: created directory 'x/y/../w/'\n755\n700\n755\n" +
				"1777\n700\n",
		},
		{
			Name:   "failures",
			Script: `mkdir src; mkdir n/m; mkdir -p a.txt/x/y; mkdir -p a.txt; mkdir`,
			Stderr: "mkdir: cannot create directory ‘src’: File exists\n" +
				"mkdir: cannot create directory ‘n/m’: No such file or directory\n" +
				"mkdir: cannot create directory ‘a.txt’: Not a directory\n" +
				"mkdir: cannot create directory ‘a.txt’: File exists\nmkdir: missing operand\n" +
				"Try 'mkdir --help' for more information.\n",
			Status: 1,
		},
		{
			Name: "rmdir",
			Script: `mkdir -p x/y/z
				rmdir -pv x/y/z
				rmdir src nope a.txt
				rmdir --ignore-fail-on-non-empty src
				mkdir src/e
				rmdir -p src/e`,
			Stdout: "rmdir: removing directory, 'x/y/z'\nrmdir: removing directory, 'x/y'\n" +
				"rmdir: removing directory, 'x'\n",
			Stderr: "rmdir: failed to remove 'src': Directory not empty\n" +
				"rmdir: failed to remove 'nope': No such file or directory\n" +
				"rmdir: failed to remove 'a.txt': Not a directory\n" +
				"rmdir: failed to remove directory 'src': Directory not empty\n",
			Status: 1,
		},
	})
}

func TestChmod(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "modes",
			Script: `for m in 600 +x u-x,g+w a=r go= u+rwX g=u -w +t =; do chmod $m a.txt
				stat -c '%a %A' a.txt
				done 2>/dev/null`,
			Stdout: "600 -rw-------\n711 -rwx--x--x\n631 -rw--wx--x\n444 -r--r--r--\n400 -r--------\n" +
				"600 -rw-------\n660 -rw-rw----\n460 -r--rw----\n1460 -r--rw---T\n0 ----------\n",
		},
		{
			Name: "recursive",
			Script: `chmod -R go= src
				chmod -R a+rX src
				stat -c %a src/lib src/lib/x.go
				chmod -v 644 a.txt
				chmod -c 600 a.txt
				chmod --reference=a.txt b.log
				stat -c %a b.log`,
			Stdout: "755\n644\nmode of 'a.txt' retained as 0644 (rw-r--r--)\n" +
				"mode of 'a.txt' changed from 0644 (rw-r--r--) to 0600 (rw-------)\n600\n",
		},
		{
			Name:    "set-id bits",
			Script:  `chmod 4755 a.txt; stat -c %a a.txt`,
			Stdout:  "755\n",
			Stderr:  "chmod: changing permissions of 'a.txt': set-id bits can't be set here\n",
			Differs: "the confined file system never sets them",
		},
		{
			Name:   "failures",
			Script: `chmod z a.txt; chmod 644 nope; chmod 644; chmod 999 a.txt`,
			Stderr: "chmod: invalid mode: ‘z’\nTry 'chmod --help' for more information.\n" +
				"chmod: cannot access 'nope': No such file or directory\n" +
				"chmod: missing operand after ‘644’\nTry 'chmod --help' for more information.\n" +
				"chmod: invalid mode: ‘999’\nTry 'chmod --help' for more information.\n",
			Status: 1,
		},
	})
}

func TestTouch(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "creates",
			Script: `touch new; touch -c absent; ls; touch no/f`,
			Stdout: "a.txt\nb.log\nempty\nnew\nsrc\n",
			Stderr: "touch: cannot touch 'no/f': No such file or directory\n",
			Status: 1,
		},
		{
			Name: "times",
			Script: `touch -t 202001020304.05 a.txt
				touch -r a.txt b.log
				touch -m -d @86400 a.txt
				touch -r b.log -d '+1 day' c
				stat -c '%x %y' a.txt b.log c
				touch -d nonsense c`,
			Stdout: "2020-01-02 03:04:05.000000000 +0000 1970-01-02 00:00:00.000000000 +0000\n" +
				"2020-01-02 03:04:05.000000000 +0000 2020-01-02 03:04:05.000000000 +0000\n" +
				"2020-01-03 03:04:05.000000000 +0000 2020-01-03 03:04:05.000000000 +0000\n",
			Stderr: "touch: invalid date format ‘nonsense’\n",
			Status: 1,
		},
	})
}

func TestTee(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "copies",
			Script: `echo x | tee c d; echo y | tee -a c no/f > /dev/null; cat c d; echo e | tee /dev/stderr`,
			Stdout: "x\nx\ny\nx\ne\n",
			Stderr: "tee: no/f: No such file or directory\ne\n",
		},
	})
}

func TestTruncate(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "sizes",
			Script: `for s in 1K +10 -30 '<100' '>200' %64 /100 0; do truncate -s "$s" f
				stat -c %s f
				done
				truncate -r b.log f
				wc -c f
				truncate -cs 1 nope
				truncate -s x f
				truncate f`,
			Stdout: "1024\n1034\n1004\n100\n200\n256\n200\n0\n10 f\n",
			Stderr: "truncate: Invalid number: ‘x’\n" +
				"truncate: you must specify either ‘--size’ or ‘--reference’\n" +
				"Try 'truncate --help' for more information.\n",
			Status: 1,
		},
	})
}

func TestDd(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "blocks",
			Script: `dd if=b.log bs=2 skip=1 count=2 status=noxfer
				dd if=/dev/zero of=z bs=3M count=2 status=noxfer
				wc -c z
				dd if=b.log ibs=3 obs=4 status=noxfer`,
			Stdout: "o\nth6291456 z\ntwo\nthree\n",
			Stderr: "2+0 records in\n2+0 records out\n2+0 records in\n2+0 records out\n3+1 records in\n" +
				"2+1 records out\n",
		},
		{
			Name: "conversions",
			Script: `printf XY | dd of=b.log bs=1 seek=1 conv=notrunc status=none
				dd if=b.log conv=ucase status=none
				dd if=a.txt bs=6 conv=sync status=none | od -c
				dd if=/dev/null of=b.log bs=1 seek=2 status=none
				cat b.log`,
			Stdout: "TXY\nTHREE\n0000000   o   n   e  \\n  \\0  \\0\n0000006\ntX",
		},
		{
			Name:   "failures",
			Script: `dd if=nope; dd x=1; dd bs=x`,
			Stderr: "dd: failed to open 'nope': No such file or directory\ndd: unrecognized operand ‘x=1’\n" +
				"Try 'dd --help' for more information.\ndd: invalid number: ‘x’\n",
			Status: 1,
		},
	})
}

func TestSplit(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "lines",
			Script: `seq 5 | split -l2; head x*; seq 3 | split -1 -d --additional-suffix=.txt - p; ls p*`,
			Stdout: "==> xaa <==\n1\n2\n\n==> xab <==\n3\n4\n\n==> xac <==\n5\np00.txt\np01.txt\np02.txt\n",
		},
		{
			Name:   "bytes",
			Script: `split -b4 b.log b_; split -C6 b.log c_; split -n3 b.log n_; split -n l/3 b.log l_; wc -c ?_*`,
			Stdout: " 4 b_aa\n 4 b_ab\n 2 b_ac\n 4 c_aa\n 6 c_ab\n 4 l_aa\n 6 l_ab\n 0 l_ac\n 3 n_aa\n 3 n_ab\n" +
				" 4 n_ac\n40 total\n",
		},
		{
			Name:   "names grow",
			Script: `seq 652 | split -l1; ls x* | tail -3; seq 27 | split -l1 -a1 - y`,
			Stdout: "xyz\nxzaaa\nxzaab\n",
			Stderr: "split: output file suffixes exhausted\n",
			Status: 1,
		},
	})
}

func TestSync(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{Name: "files", Script: `: > f; sync f . none`, Stderr: "sync: error opening 'none': No such file or directory\n", Status: 1},
	})
}
