package diff_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"old":      "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\nm\n",
	"new":      "a\nB\nc\nd\ne\nf\ng\nh\ni\nj\nl\nm\nn\n",
	"v1/same":  "s\n",
	"v2/same":  "s\n",
	"v1/sub/f": "1\n2\n",
	"v2/sub/f": "1\n3\n",
	"v1/gone":  "g\n",
	"v2/added": "n\n",
}
