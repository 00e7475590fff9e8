// Package environment holds the commands that tell of the machine, the user and the time, or run another command
// in changed surroundings. Apart from the time, all that they tell is made up.
package environment

import "github.com/bulkhead-run/bulkhead/plugins/shell/command"

// statusOwnFailure is the status of a command such as env that fails before it runs another.
const statusOwnFailure = 125

// Commands returns the family.
func Commands() []command.Command {
	return []command.Command{
		{Name: "date", Summary: "print the date and time", Usage: "[OPTION]... [+FORMAT]", Run: date},
		{
			Name: "env", Summary: "print the environment, or run a command in a changed one",
			Usage: "[OPTION]... [NAME=VALUE]... [COMMAND [ARG]...]", FailureStatus: statusOwnFailure, Run: env,
		},
		{Name: "hostname", Summary: "print the machine's name", Usage: "[OPTION]", Run: hostname},
		{Name: "id", Summary: "print the user and group", Usage: "[OPTION]... [USER]", Run: id},
		{
			Name: "nohup", Summary: "run a command", Usage: "COMMAND [ARG]...", FailureStatus: statusOwnFailure, Run: nohup,
		},
		{Name: "nproc", Summary: "print the number of processors", Usage: "[OPTION]...", Run: nproc},
		{
			Name: "printenv", Summary: "print environment variables", Usage: "[OPTION]... [NAME]...",
			FailureStatus: 2, Run: printenv,
		},
		{Name: "sleep", Summary: "wait for a while", Usage: "NUMBER[smhd]...", Run: sleep},
		{
			Name: "time", Summary: "run a command and say how long it took", Usage: "[OPTION]... COMMAND [ARG]...",
			FailureStatus: statusOwnFailure, Run: timeCommand,
		},
		{
			Name: "timeout", Summary: "run a command with a time limit", Usage: "[OPTION]... DURATION COMMAND [ARG]...",
			FailureStatus: statusOwnFailure, Run: timeout,
		},
		{Name: "uname", Summary: "print the kind of system", Usage: "[OPTION]...", Run: uname},
		{Name: "which", Summary: "find programs on PATH", Usage: "[-as] NAME...", FailureStatus: 2, Run: which},
		{Name: "whoami", Summary: "print the user's name", Run: whoami},
		{Name: "yes", Summary: "print a line over and over", Usage: "[STRING]...", Run: yes},
	}
}
