package sed_test

// fixture is the workspace that every table starts with.
var fixture = map[string]string{
	"five":     "one\ntwo\nthree\nfour\nfive\n",
	"open":     "x\ny",
	"app.conf": "# app\n[db]\nhost = localhost\nport = 5432\n\n[web]\nport = 80\n",
}
