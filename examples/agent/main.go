// Command agent is a whole agent: OpenAI's Go SDK in a loop over Bulkhead's tools. It works with any server that has the
// same API.
//
//	OPENAI_API_KEY=... go run ./examples/agent MODEL 'Find the three longest words in ...'
package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/openai/openai-go/v3"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/toolset"
)

const maxTurns = 50

type chatMessage = openai.ChatCompletionMessageParamUnion

func main() {
	bulkhead.Main()
	if len(os.Args) != 3 {
		log.Fatal("name a model and a task")
	}
	answer, err := solve(context.Background(), openai.NewClient(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func solve(ctx context.Context, client openai.Client, model, task string) (string, error) {
	h, err := bulkhead.Open(bulkhead.Options{})
	if err != nil {
		return "", err
	}
	defer h.Close()
	set, err := toolset.New(ctx, h, toolset.Options{Workspace: "agent"})
	if err != nil {
		return "", err
	}
	defer set.Close()

	chat := openai.ChatCompletionNewParams{Model: model, Messages: []chatMessage{openai.UserMessage(task)}}
	for _, tool := range set.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		if err := json.Unmarshal(tool.Schema, &function.Parameters); err != nil {
			return "", err
		}
		chat.Tools = append(chat.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for range maxTurns {
		completion, err := client.Chat.Completions.New(ctx, chat)
		if err != nil {
			return "", err
		}
		if len(completion.Choices) == 0 {
			return "", errors.New("the model said nothing")
		}
		message := completion.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		chat.Messages = append(append(chat.Messages, message.ToParam()), callTools(ctx, set, message)...)
	}
	return "", fmt.Errorf("the model had no answer after %d turns", maxTurns)
}

func callTools(ctx context.Context, set *toolset.Set, message openai.ChatCompletionMessage) (replies []chatMessage) {
	var images []openai.ChatCompletionContentPartUnionParam
	for _, call := range message.ToolCalls {
		result := toolset.Result{Text: "there is no such tool"}
		if i := slices.IndexFunc(set.Tools, func(tool toolset.Tool) bool { return tool.Name == call.Function.Name }); i >= 0 {
			result = set.Tools[i].Call(ctx, json.RawMessage(call.Function.Arguments))
		}
		if replies = append(replies, openai.ToolMessage(result.Text, call.ID)); result.Image != nil {
			url := "data:" + result.ImageType + ";base64," + base64.StdEncoding.EncodeToString(result.Image)
			images = append(images, openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: url}))
		}
	}
	if images != nil { // In this API only a user's message can hold them.
		replies = append(replies, openai.UserMessage(images))
	}
	return replies
}
