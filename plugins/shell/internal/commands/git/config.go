package git

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/git/store"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
)

func (g *git) globalConfig() string {
	return cmp.Or(g.call.Getenv("GIT_CONFIG_GLOBAL"), g.call.Getenv("HOME")+"/.gitconfig")
}

func (g *git) localConfig() string {
	g.requireRepository()
	return g.repo.Common + "/config"
}

func (g *git) readConfig(name string) *store.Config {
	content, _ := g.here.ReadFile(name) // What can't be read has no settings.
	config, err := store.ParseConfig(string(content))
	if err != nil {
		die("%s in file %s", err, name)
	}
	return config
}

func (g *git) editConfig(name string, edit func(*store.Config) string) {
	lock := must(store.TakeLock(g.here, g.here.Abs(name), g.call.Umask()))
	defer lock.Release()
	check(lock.Commit([]byte(edit(g.readConfig(name)))))
}

func (g *git) setConfig(key, value string) {
	g.editConfig(g.localConfig(), func(c *store.Config) string { return c.Set(key, key, value, false) })
}

func (g *git) removeSettings(match func(key string) bool) {
	g.editConfig(g.localConfig(), func(c *store.Config) string { return c.Without(match) })
}

func sectionOf(key string) string { return key[:max(strings.LastIndexByte(key, '.'), 0)] }

func (g *git) removeSection(section string) {
	g.removeSettings(func(key string) bool { return key == section || sectionOf(key) == section })
}

// renameSection replaces any section that has the new name.
func (g *git) renameSection(from, to string) {
	g.removeSection(to)
	for _, s := range g.readConfig(g.localConfig()).Settings {
		if key := to + strings.TrimPrefix(s.Key, from); sectionOf(s.Key) == from {
			g.editConfig(g.localConfig(), func(c *store.Config) string { return c.Set(key, key, s.Value, true) })
		}
	}
	g.removeSection(from)
}

func (g *git) loadSettings() {
	g.settings = g.readConfig(g.globalConfig()).Settings
	if g.repo != nil {
		g.settings = append(g.settings, g.readConfig(g.localConfig()).Settings...)
	}
	g.settings = append(g.settings, g.overrides...)
	if format := cmp.Or(g.setting("extensions.objectformat"), "sha1"); format != "sha1" {
		die("repositories that use %s are not supported", format)
	} else if storage := cmp.Or(g.setting("extensions.refstorage"), "files"); storage != "files" {
		die("repositories that use %s are not supported", storage)
	}
	g.trustModes = g.enabled("core.filemode", true)
}

func (g *git) setting(key string) string {
	for _, s := range slices.Backward(g.settings) {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// valuesOf returns each value of a setting, in order.
func valuesOf(settings []store.Setting, key string) (values []string) {
	for _, s := range settings {
		if s.Key == key {
			values = append(values, s.Value)
		}
	}
	return values
}

func (g *git) enabled(key string, otherwise bool) bool {
	if value := g.setting(key); value != "" {
		return isTrue(value)
	}
	return otherwise
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(value))
}

// identity returns the AUTHOR or the COMMITTER. A guest who has named nobody is the shell's made-up user.
func (g *git) identity(role string) store.Signature {
	clean := strings.NewReplacer("<", "", ">", "", "\n", "", "\x00", "").Replace
	s := store.Signature{
		Name: clean(cmp.Or(g.call.Getenv("GIT_"+role+"_NAME"), g.setting("user.name"), identity.User)),
		Email: clean(cmp.Or(g.call.Getenv("GIT_"+role+"_EMAIL"), g.setting("user.email"), g.call.Getenv("EMAIL"),
			identity.User+"@"+identity.Host)),
		When: time.Now().In(g.zone()),
	}
	if date := g.call.Getenv("GIT_" + role + "_DATE"); date != "" {
		s.When = g.parseDate(date)
	}
	return s
}

func (g *git) configure() {
	var file string
	var list, get, all, byPattern, add, unset, unsetAll, asBool bool
	flags := g.call.Flags()
	flags.On("--global", "use the guest's ~/.gitconfig", func() { file = g.globalConfig() })
	flags.On("--local", "use the repository's file", func() { file = g.localConfig() })
	flags.String(&file, "-f --file=FILE", "use FILE")
	flags.Bool(&list, "-l --list", "show every setting")
	flags.Bool(&get, "--get", "show the value of NAME")
	flags.Bool(&all, "--get-all", "show each value of NAME")
	flags.Bool(&byPattern, "--get-regexp", "show the settings whose names match")
	flags.Bool(&add, "--add", "add a value, and keep the others")
	flags.Bool(&unset, "--unset", "remove NAME")
	flags.On("--unset-all", "remove each value of NAME", func() { unset, unsetAll = true, true })
	flags.Bool(&asBool, "--bool", "show true or false")
	words, settings := g.parse(flags), g.settings
	if len(words) > 0 && slices.Contains([]string{"get", "set", "unset", "list"}, words[0]) {
		list, unset, words = words[0] == "list", words[0] == "unset", words[1:]
	}
	if file != "" {
		settings = g.readConfig(file).Settings
	}
	if list {
		for _, s := range settings {
			g.printf("%s=%s\n", s.Key, s.Value)
		}
		return
	} else if len(words) == 0 || len(words) > choose(get || all || byPattern || unset, 1, 2) {
		g.misuse("wrong number of arguments")
	}
	key, valid := store.NormalKey(words[0])
	matches := func(name string) bool { return name == key }
	if byPattern {
		matches = g.matcher(words[0], extendedOptions)
	} else if !valid {
		g.refuse("invalid key: %s", key)
	}
	if unset || len(words) == 2 {
		g.changeSetting(file, key, words, add || unsetAll)
		return
	}
	found := slices.DeleteFunc(slices.Clone(settings), func(s store.Setting) bool { return !matches(s.Key) })
	if len(found) == 0 {
		exit(1)
	}
	for _, s := range found[choose(all || byPattern, 0, len(found)-1):] {
		g.println(choose(byPattern, s.Key+" ", "") + choose(asBool, choose(isTrue(s.Value), "true", "false"), s.Value))
	}
}

// changeSetting sets a key to the second of the words, or removes it if there is none. With several, the key may have
// more values than one: they are added to, or all removed.
func (g *git) changeSetting(file, key string, words []string, several bool) {
	const statusNotOne = 5
	if file == "" {
		file = g.localConfig()
	}
	g.editConfig(file, func(c *store.Config) string {
		switch count := len(valuesOf(c.Settings, key)); {
		case count > 1 && !several:
			g.tell("warning: %s has multiple values", key)
			exit(statusNotOne)
		case len(words) == 2:
			return c.Set(key, words[0], words[1], several)
		case count == 0:
			exit(statusNotOne)
		}
		return c.Without(func(name string) bool { return name == key })
	})
}
