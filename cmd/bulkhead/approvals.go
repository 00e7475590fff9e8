package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
)

func (a *app) approvalsCommand() *cobra.Command {
	cmd := group("approvals", "List and answer what waits for a yes on a server")
	cmd.Example = "  bulkhead --server $url approvals list\n  bulkhead --server $url approvals allow $id"
	list := &cobra.Command{Use: "list", Short: "Show each question that the token may answer, oldest first", Args: takes(0, 0)}
	var asJSON bool
	jsonFlag(list, &asJSON, "the questions")
	list.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withClient(cmd.Context(), func(c *client.Client) error {
			pending, err := c.Approvals(cmd.Context())
			if err != nil {
				return err
			}
			return printApprovals(pending, asJSON)
		})
	}
	answer := func(verb, short string, allow bool) *cobra.Command {
		return &cobra.Command{
			Use: verb + " ID", Short: short, Args: takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(cmd *cobra.Command, args []string) error {
				return a.withClient(cmd.Context(), func(c *client.Client) error { return c.Answer(cmd.Context(), args[0], allow) })
			},
		}
	}
	cmd.AddCommand(list, answer("allow", "Say yes", true), answer("deny", "Say no", false))
	for _, child := range cmd.Commands() {
		child.Example = cmd.Example
	}
	return cmd
}

func printApprovals(pending []host.PendingApproval, asJSON bool) error {
	if asJSON {
		return printJSON(pending)
	}
	for _, p := range pending {
		_, err := fmt.Printf("%s, from the token %q, until %s\n%s\n\n", p.ID, p.Owner, formatTime(p.Deadline), p.Approval)
		if err != nil {
			return err
		}
	}
	return nil
}
