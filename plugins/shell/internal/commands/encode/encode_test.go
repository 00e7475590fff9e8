package encode_test

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/shelltest"
)

func TestBase64(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "encodes",
			Script: `base64 abc; seq 30 | base64; seq 30 | base64 -w0; base64 -w4 abc; base64 < /dev/null`,
			Stdout: "YWJj\nMQoyCjMKNAo1CjYKNwo4CjkKMTAKMTEKMTIKMTMKMTQKMTUKMTYKMTcKMTgKMTkKMjAKMjEKMjIK\n" +
				"MjMKMjQKMjUKMjYKMjcKMjgKMjkKMzAK\n" +
				"MQoyCjMKNAo1CjYKNwo4CjkKMTAKMTEKMTIKMTMKMTQKMTUKMTYKMTcKMTgKMTkKMjAKMjEKMjIKMjMKMjQKMjUKMjYKMjcKMjgKMjkKMzAKYWJj\n",
		},
		{
			Name:   "decodes",
			Script: `seq 50000 | base64 | base64 -d | tail -1; echo YQ==Yg== | base64 -d; echo 'Y!Q==' | base64 -di`,
			Stdout: "50000\naba",
		},
		{
			Name:   "prints what it can",
			Script: `echo YWJjZA | base64 -d; echo 'YWJj!' | base64 -d`,
			Stdout: "abcdabc",
			Stderr: "base64: invalid input\nbase64: invalid input\n",
			Status: 1,
		},
	})
}

func TestChecksums(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "sums",
			Script: `md5sum abc - < hello; sha1sum -b abc; sha256sum --tag abc; sha512sum abc nope`,
			Stdout: "900150983cd24fb0d6963f7d28e17f72  abc\nbd26fc1d7d660785621c4c882ea3e0e9  -\n" +
				"a9993e364706816aba3e25717850c26c9cd0d89d *abc\n" +
				"SHA256 (abc) = ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad\n" +
				"ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f  abc\n",
			Stderr: "sha512sum: nope: No such file or directory\n",
			Status: 1,
		},
		{
			Name: "checks",
			Script: `sha256sum abc hello > sums
				sha256sum -c sums
				echo >> abc
				rm hello
				echo junk >> sums
				sha256sum -c sums; echo $?
				sha256sum -c --status --ignore-missing sums; echo $?
				md5sum -c sums`,
			Stdout: "abc: OK\nhello: OK\nabc: FAILED\nhello: FAILED open or read\n1\n1\n",
			Stderr: "sha256sum: hello: No such file or directory\n" +
				"sha256sum: WARNING: 1 line is improperly formatted\n" +
				"sha256sum: WARNING: 1 listed file could not be read\n" +
				"sha256sum: WARNING: 1 computed checksum did NOT match\n" +
				"md5sum: sums: no properly formatted checksum lines found\n",
			Status: 1,
		},
		{
			Name:   "odd names",
			Script: `cp abc $'a\nb\\'; md5sum a?b?; md5sum a?b? | md5sum -c --quiet`,
			Stdout: "\\900150983cd24fb0d6963f7d28e17f72  a\\nb\\\\\n",
		},
	})
}

func TestOd(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "types",
			Script: `od hello
				od -c hello
				od -An -tx1 abc
				od -a abc
				od -Ax -tx1z hello
				od -td2 -tu4 abc
				od -tx1 -c abc
				printf '\xff\xfe' | od -td1 -b`,
			Stdout: "0000000 062510 066154 026157 073440 071157 062154 005041 000400\n" +
				"0000020 072011 061141 020163 067141 020144 067555 062562 072040\n0000040 074145 005164\n" +
				"0000044\n0000000   H   e   l   l   o   ,       w   o   r   l   d   !  \\n  \\0 001\n" +
				"0000020  \\t   t   a   b   s       a   n   d       m   o   r   e       t\n" +
				"0000040   e   x   t  \\n\n0000044\n 61 62 63\n0000000   a   b   c\n0000003\n" +
				"000000 48 65 6c 6c 6f 2c 20 77 6f 72 6c 64 21 0a 00 01  >Hello, world!...<\n" +
				"000010 09 74 61 62 73 20 61 6e 64 20 6d 6f 72 65 20 74  >.tabs and more t<\n" +
				"000020 65 78 74 0a                                      >ext.<\n000024\n" +
				"0000000  25185     99\n              6513249\n0000003\n0000000  61  62  63\n" +
				"          a   b   c\n0000003\n0000000   -1   -2\n         377  376\n0000002\n",
		},
		{
			Name:   "ranges",
			Script: `od -Ad -j2 -N5 -w4 -c hello; od -j9 abc; od nope; od < /dev/null; od --endian=big -tx4 abc`,
			Stdout: "0000002   l   l   o   ,\n0000006    \n0000007\n0000000\n0000000 61626300\n0000003\n",
			Stderr: "od: cannot skip past end of combined input\nod: nope: No such file or directory\n",
		},
		{
			Name:   "repeats",
			Script: `head -c 70 /dev/zero | od -x; head -c 32 /dev/zero | od -v -tx8`,
			Stdout: "0000000 0000 0000 0000 0000 0000 0000 0000 0000\n*\n0000100 0000 0000 0000\n0000106\n" +
				"0000000 0000000000000000 0000000000000000\n0000020 0000000000000000 0000000000000000\n" +
				"0000040\n",
		},
		{
			Name:   "floats",
			Script: `printf '\0\0\x80\x3f\0\0\x20\x41\xcd\xcc\xcc\x3d\0\0\xc8\x42' > f; od -f f; od -tf8 f`,
			Stdout: "0000000               1              10             0.1             100\n0000020\n" +
				"0000000        524288.1240234375         52776566233497.6\n0000020\n",
		},
	})
}

func TestHexdump(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name:   "layouts",
			Script: `hexdump -C hello; hexdump abc; hexdump -c abc; hexdump -bdox abc; hexdump -C < /dev/null`,
			Stdout: "00000000  48 65 6c 6c 6f 2c 20 77  6f 72 6c 64 21 0a 00 01  |Hello, world!...|\n" +
				"00000010  09 74 61 62 73 20 61 6e  64 20 6d 6f 72 65 20 74  |.tabs and more t|\n" +
				"00000020  65 78 74 0a                                       |ext.|\n00000024\n" +
				"0000000 6261 0063                              \n0000003\n" +
				"0000000   a   b   c                                                    \n0000003\n" +
				"0000000 141 142 143                                                    \n" +
				"0000000   25185   00099                                                \n" +
				"0000000  061141  000143                                                \n" +
				"0000000    6261    0063                                                \n0000003\n",
		},
		{
			Name:   "ranges",
			Script: `hexdump -C -s 2 -n 4 hello; head -c 70 /dev/zero | hexdump -C; head -c 32 /dev/zero | hexdump`,
			Stdout: "00000002  6c 6c 6f 2c                                       |llo,|\n00000006\n" +
				"00000000  00 00 00 00 00 00 00 00  00 00 00 00 00 00 00 00  |................|\n*\n" +
				"00000040  00 00 00 00 00 00                                 |......|\n00000046\n" +
				"0000000 0000 0000 0000 0000 0000 0000 0000 0000\n*\n0000020\n",
		},
		{
			Name: "formats",
			Script: `hexdump -ve '1/1 "%02x"' abc
				hexdump -e '4/1 "%02X " "\n"' abc
				hexdump -n8 -e '"%_ad: " 2/4 "%u," "\n"' hello
				hexdump -ve '/1 "%_p-"' abc`,
			Stdout: "61626361 62 63   \n0: 1819043144,1998597231,\na-b-c-",
		},
	})
}

func TestXxd(t *testing.T) {
	shelltest.RunWith(t, fixture, []shelltest.Case{
		{
			Name: "layouts",
			Script: `xxd hello
				xxd -g1 -c8 -u -l10 hello
				xxd -b abc
				xxd -e hello
				xxd -ps hello
				xxd -p -c0 hello
				xxd -s -3 hello
				xxd -s 2 -o 16 abc`,
			Stdout: "00000000: 4865 6c6c 6f2c 2077 6f72 6c64 210a 0001  Hello, world!...\n" +
				"00000010: 0974 6162 7320 616e 6420 6d6f 7265 2074  .tabs and more t\n" +
				"00000020: 6578 740a                                ext.\n" +
				"00000000: 48 65 6C 6C 6F 2C 20 77  Hello, w\n00000008: 6F 72                    or\n" +
				"00000000: 01100001 01100010 01100011                             abc\n" +
				"00000000: 6c6c6548 77202c6f 646c726f 01000a21  Hello, world!...\n" +
				"00000010: 62617409 6e612073 6f6d2064 74206572  .tabs and more t\n" +
				"00000020: 0a747865                             ext.\n" +
				"48656c6c6f2c20776f726c64210a0001097461627320616e64206d6f7265\n20746578740a\n" +
				"48656c6c6f2c20776f726c64210a0001097461627320616e64206d6f726520746578740a\n" +
				"00000021: 7874 0a                                  xt.\n" +
				"00000012: 63                                       c\n",
		},
		{
			Name:   "arrays",
			Script: `xxd -i hello; xxd -i < abc`,
			Stdout: "unsigned char hello[] = {\n" +
				"  0x48, 0x65, 0x6c, 0x6c, 0x6f, 0x2c, 0x20, 0x77, 0x6f, 0x72, 0x6c, 0x64,\n" +
				"  0x21, 0x0a, 0x00, 0x01, 0x09, 0x74, 0x61, 0x62, 0x73, 0x20, 0x61, 0x6e,\n" +
				"  0x64, 0x20, 0x6d, 0x6f, 0x72, 0x65, 0x20, 0x74, 0x65, 0x78, 0x74, 0x0a\n};\n" +
				"unsigned int hello_len = 36;\n  0x61, 0x62, 0x63\n",
		},
		{
			Name:   "zeros",
			Script: `for n in 32 48 64 100; do head -c $n /dev/zero | xxd -a; done`,
			Stdout: "00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000010: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000010: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000020: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n*\n" +
				"00000030: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n" +
				"00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n*\n" +
				"00000060: 0000 0000                                ....\n",
		},
		{
			Name: "reverses",
			Script: `xxd hello | xxd -r | cmp - hello
				echo '61 62 6 3' | xxd -r -p
				echo '1: 58' | xxd -r - abc
				cat abc`,
			Stdout: "abcaXc",
		},
	})
}

func TestCksum(t *testing.T) {
	shelltest.Run(t, []shelltest.Case{
		{Name: "sums", Script: `cksum; seq 100000 > n; : > e; cksum n e`, Stdin: "123456789", Stdout: "930766865 9\n2052179976 588895 n\n4294967295 0 e\n"},
	})
}
