// Package markdown is the html-to-markdown command.
package markdown

import (
	"context"
	"fmt"
	"strconv"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
)

// Commands returns html-to-markdown.
func Commands() []command.Command {
	return []command.Command{{
		Name: "html-to-markdown", Summary: "convert HTML to Markdown", Usage: "[OPTION]... [FILE]...", Run: run,
	}}
}

// maxSpan bounds the rows or columns that one cell of a table covers, since each is written out.
const maxSpan = 100

func run(ctx context.Context, call *command.Call) error {
	bullet, fence, rule, headings, domain := "-", "```", "---", "atx", ""
	flags := call.Flags()
	flags.String(&bullet, "-b --bullet=CHAR", "start list items with -, + or *")
	flags.String(&fence, "-c --code=FENCE", "fence code with ``` or ~~~")
	flags.String(&rule, "-r --hr=TEXT", "write TEXT for a horizontal rule")
	flags.Choice(&headings, "--heading-style=STYLE", "atx or setext", "atx", "setext")
	flags.String(&domain, "--domain=URL", "make relative links absolute")
	files, err := flags.Parse()
	if err != nil {
		return err
	}
	style := commonmark.HeadingStyleATX
	if headings == "setext" {
		style = commonmark.HeadingStyleSetext
	}
	convert := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithBulletListMarker(bullet), commonmark.WithCodeBlockFence(fence),
			commonmark.WithHorizontalRule(rule), commonmark.WithHeadingStyle(style),
			commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	return call.EachInput(ctx, files, func(in *command.Input) error {
		document, err := html.Parse(unicode.UTF8BOM.NewDecoder().Reader(in))
		if err != nil {
			return err
		}
		limitSpans(document)
		text, err := convert.ConvertNode(document, converter.WithContext(ctx), converter.WithDomain(domain))
		if len(text) > 0 {
			fmt.Fprintf(call.Stdout, "%s\n", text)
		}
		return err
	})
}

func limitSpans(document *html.Node) {
	for n := range document.Descendants() {
		for i, attribute := range n.Attr {
			if span, _ := strconv.Atoi(attribute.Val); span > maxSpan &&
				(attribute.Key == "colspan" || attribute.Key == "rowspan") {
				n.Attr[i].Val = strconv.Itoa(maxSpan)
			}
		}
	}
}
