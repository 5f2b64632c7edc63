package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	acp "github.com/coder/acp-go-sdk"
)

// An agent that speaks the Agent Client Protocol gets one session and one prompt. This client
// declares no capability, so the agent reads, writes and runs things itself, and only asks first.

const (
	// greetingLimit is how long an agent may take to open its session. npx may first have to fetch it.
	greetingLimit = 3 * time.Minute
	// cancelGrace is how long it has to end its turn once that is cancelled.
	cancelGrace = time.Second
	// longestMessage is the library's own limit.
	longestMessage = 10 << 20
	mostRequests   = 10_000
	// mostPending is the weight of the requests that may be open at once.
	mostPending = 24 << 20
)

// conversation is our side of one run.
type conversation struct {
	Job
	connection *acp.Connection
	transcript *transcript
	// life ends when the run is stopped or its time is up.
	life context.Context
	stop context.CancelCauseFunc

	pending atomic.Int64
	mutex   sync.Mutex
	session acp.SessionId
	// asking is held while a request waits for a person, and asked counts those.
	asking sync.Mutex
	asked  int
}

func (j Job) runOverACP(ctx context.Context, process Process) (Exit, Reply) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, j.Limit, timeLimitError{timeIsUp(j.Limit)})
	defer cancel()
	agentsInput, toAgent, err := os.Pipe()
	if err != nil {
		return Exit{Failure: "could not start: " + err.Error()}, Reply{}
	}
	defer toAgent.Close()
	fromAgent, agentsOutput := io.Pipe()
	defer fromAgent.Close()

	c := &conversation{Job: j, transcript: newTranscript(j.Log), life: ctx, stop: stop}
	process.Stdin, process.StdoutCopy, process.StderrCopy, process.Log = agentsInput, agentsOutput, c.transcript, io.Discard
	process.Limit += time.Minute // the conversation ends first, and in good order
	processLife, endProcess := context.WithCancel(context.WithoutCancel(ctx))
	defer endProcess()
	exited := make(chan Exit, 1)
	go func() {
		exited <- process.Run(processLife)
		_, _ = agentsOutput.Close(), agentsInput.Close()
	}()

	c.connect(toAgent, fromAgent)
	stopReason, err := c.converseUntilStopped()
	hasDied := len(exited) > 0
	_, _ = toAgent.Close(), fromAgent.Close()
	endProcess()
	exit := <-exited
	stop(errOver)
	c.asking.Lock() // a request that was open has now been taken back
	defer c.asking.Unlock()

	reply, stray := c.transcript.result()
	exit.Stdout = stray
	c.judge(&exit, &reply, stopReason, err, hasDied)
	if exit.Failure != "" {
		c.transcript.note(strings.TrimSuffix("the agent "+exit.Failure+": "+reply.Error, ": "))
	}
	c.transcript.output.finish()
	return exit, reply
}

var errOver = errors.New("the run is over")

type timeLimitError struct{ error }

// judge says how the run ended. How the process did matters only if it ended by itself, before its turn had.
func (c *conversation) judge(exit *Exit, reply *Reply, stopReason acp.StopReason, err error, hasDied bool) {
	cause := context.Cause(c.life)
	switch {
	case stopReason == acp.StopReasonEndTurn && errors.Is(cause, errOver):
		exit.Failure, exit.Stopped = "", false
	case !errors.Is(cause, errOver):
		exit.Failure, exit.Stopped = cause.Error(), true
	case err != nil && hasDied:
		exit.Failure = cmp.Or(exit.Failure, "ended") + " before it had finished its turn"
	case err != nil:
		exit.Failure, exit.Stopped, reply.Error = "reported an error", false, describeError(err)
	default:
		exit.Failure, exit.Stopped = fmt.Sprintf("gave up its turn with the reason %.40q", stopReason), false
	}
}

func describeError(err error) string {
	refusal, isAgents := errors.AsType[*acp.RequestError](err)
	if !isAgents {
		return err.Error()
	}
	if refusal.Data == nil {
		return refusal.Message
	}
	details, _ := json.Marshal(refusal.Data) // it has just been decoded
	return refusal.Message + " " + string(details)
}

// connect takes the updates out of the stream before the library sees them. It would
// hang up on an agent that sends them faster than they are read, and this makes that agent wait.
func (c *conversation) connect(toAgent io.Writer, fromAgent io.Reader) {
	others, forward := io.Pipe()
	c.connection = acp.NewConnection(c.handle, toAgent, others)
	c.connection.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		defer forward.Close()
		lines := bufio.NewScanner(fromAgent)
		lines.Buffer(nil, longestMessage-1)
		for requests := 0; lines.Scan(); {
			var message struct {
				ID     json.RawMessage
				Method string
				Params json.RawMessage
			}
			_ = json.Unmarshal(lines.Bytes(), &message) // what is no message has neither an ID nor a method
			switch {
			case message.Method == acp.ClientMethodSessionUpdate:
				c.transcript.update(message.Params)
			case message.ID == nil && message.Method == "":
				c.transcript.addStray(lines.Text())
			case message.ID == nil && message.Method != "$/cancel_request":
			case requests == mostRequests:
				c.stop(fmt.Errorf("was stopped after %d requests", mostRequests))
			case message.ID != nil && message.Method != "" && c.pending.Add(weightOf(message.Params)) > mostPending:
				c.stop(errors.New("was stopped with too many requests open at once"))
			default:
				requests++
				_, _ = fmt.Fprintf(forward, "%s\n", lines.Bytes())
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			c.stop(fmt.Errorf("was stopped for a message of more than %d MiB", longestMessage>>20))
		}
	}()
}

// converseUntilStopped does not wait long for an agent that ignores a cancellation, or has stopped reading.
func (c *conversation) converseUntilStopped() (acp.StopReason, error) {
	type ending struct {
		reason acp.StopReason
		err    error
	}
	ended := make(chan ending, 1)
	go func() {
		reason, err := c.converse(context.WithoutCancel(c.life))
		ended <- ending{reason, err}
	}()
	select {
	case end := <-ended:
		return end.reason, end.err
	case <-c.life.Done():
	}
	go c.cancelTurn()
	select {
	case <-ended:
	case <-time.After(cancelGrace):
	}
	return acp.StopReasonCancelled, nil
}

func (c *conversation) cancelTurn() {
	c.asking.Lock() // an open request gets its answer first
	defer c.asking.Unlock()
	c.mutex.Lock()
	session := c.session
	c.mutex.Unlock()
	if session != "" {
		// It is ended in a moment anyway.
		_ = c.connection.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: session})
	}
}

func (c *conversation) converse(ctx context.Context) (acp.StopReason, error) {
	silence := time.AfterFunc(greetingLimit, func() { c.stop(fmt.Errorf("did not open a session within %s", greetingLimit)) })
	session, err := c.openSession(ctx)
	silence.Stop()
	if err != nil {
		return "", err
	}
	c.mutex.Lock()
	c.session = session
	c.mutex.Unlock()
	reason, err := c.takeTurn(ctx, session, c.Prompt)
	// OpenCode ends its turn at a denial, with the work undone.
	for turns := 0; turns < mostAsked && reason == acp.StopReasonEndTurn && c.life.Err() == nil && c.transcript.endsInDenial(); turns++ {
		reason, err = c.takeTurn(ctx, session, "That was denied. Go on without it, and end with the result lines.")
	}
	return reason, err
}

func (c *conversation) takeTurn(ctx context.Context, session acp.SessionId, text string) (acp.StopReason, error) {
	c.transcript.setDenied(false)
	prompt := acp.PromptRequest{SessionId: session, Prompt: []acp.ContentBlock{acp.TextBlock(text)}}
	response, err := acp.SendRequest[acp.PromptResponse](c.connection, ctx, acp.AgentMethodSessionPrompt, prompt)
	c.transcript.countTokens(response)
	return response.StopReason, err
}

func (c *conversation) openSession(ctx context.Context) (acp.SessionId, error) {
	greeting := acp.InitializeRequest{ProtocolVersion: 1, ClientInfo: &acp.Implementation{Name: "specwatch", Version: "1"}}
	greeted, err := acp.SendRequest[acp.InitializeResponse](c.connection, ctx, acp.AgentMethodInitialize, greeting)
	if err != nil {
		return "", err
	}
	if greeted.ProtocolVersion != greeting.ProtocolVersion {
		return "", fmt.Errorf("it speaks version %d of the protocol, and specwatch version 1", greeted.ProtocolVersion)
	}
	request := acp.NewSessionRequest{Cwd: c.Dir, McpServers: []acp.McpServer{}}
	session, err := acp.SendRequest[acp.NewSessionResponse](c.connection, ctx, acp.AgentMethodSessionNew, request)
	if err != nil || c.Program.Model == "" {
		return session.SessionId, err
	}
	return session.SessionId, c.chooseModel(ctx, session)
}

func (c *conversation) chooseModel(ctx context.Context, session acp.NewSessionResponse) error {
	for _, option := range session.ConfigOptions {
		if list := option.Select; list != nil && list.Category != nil && *list.Category == acp.SessionConfigOptionCategoryModel {
			choice := acp.SetSessionConfigOptionValueId{SessionId: session.SessionId, ConfigId: list.Id, Value: acp.SessionConfigValueId(c.Program.Model)}
			return c.connection.SendRequestNoResult(ctx, acp.AgentMethodSessionSetConfigOption, acp.SetSessionConfigOptionRequest{ValueId: &choice})
		}
	}
	c.transcript.note("the agent offers no choice of model; its command can pass on $SPECWATCH_MODEL")
	return nil
}
