package remote

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Job is a long command that systemd runs on the host, so that it outlives the connection and the worker.
// A host runs one job at a time.
type Job struct {
	// Name is made of lower-case letters, digits and hyphens. It is all that the host's journal shows.
	Name   string
	Script string
	Args   []string
	// Input is the job's standard input. It lies in a root-only file until the job ends.
	Input   []byte
	Timeout time.Duration
}

// Line is a line of a job's output. Run and Offset identify it, so that one read twice can be stored once.
type Line struct {
	Run    string
	Offset int64
	Text   string
}

// Output receives a job's lines as they come.
type Output func([]Line) error

// ErrJobLost means that a job ended without an exit status.
var ErrJobLost = errors.New("the job was cut short: the host rebooted, or the job was killed")

var (
	//go:embed scripts/job.sh
	jobScript string
	//go:embed scripts/job-main.sh
	jobMainScript string

	jobName = regexp.MustCompile(`^[a-z0-9-]+$`)
)

const jobChunk = 256 << 10

// RunJob runs a job to its end. If an earlier attempt of this operation started it, RunJob re-attaches
// or collects the result instead.
func (w *Writer) RunJob(ctx context.Context, job Job, out Output) error {
	if !jobName.MatchString(job.Name) || job.Timeout < time.Second {
		return fmt.Errorf("job %q needs a plain name and a time-out", job.Name)
	}
	if err := w.startJob(ctx, job, out); err != nil {
		return fmt.Errorf("start %s: %w", job.Name, err)
	}
	result, err := w.followJob(ctx, job.Name, out)
	if err != nil {
		return fmt.Errorf("follow %s: %w", job.Name, err)
	}
	// Once collected, a result is not handed out again: the next attempt runs the job afresh.
	if _, err := w.Change(ctx, jobCommand("collect", job.Name)); err != nil {
		return fmt.Errorf("collect %s: %w", job.Name, err)
	}
	if err := result.err(); err != nil {
		return fmt.Errorf("%s: %w", job.Name, err)
	}
	return nil
}

// AwaitJob waits until the host's latest job, whoever started it, has ended, and passes on its output
// unless that was collected. After it, the host's state can be judged.
func (h *Host) AwaitJob(ctx context.Context, out Output) error {
	name, err := h.Run(ctx, jobCommand("outstanding"))
	if err == nil && len(name) > 0 {
		_, err = h.followJob(ctx, string(name), out)
	}
	return err
}

func (w *Writer) startJob(ctx context.Context, job Job, out Output) error {
	script, err := w.script(job.Script, job.Args)
	if err != nil {
		return err
	}
	for {
		start := jobCommand("start", job.Name, strconv.Itoa(int(job.Timeout.Seconds())), jobMainScript, script)
		start.Stdin = io.MultiReader(strings.NewReader(strconv.Itoa(len(job.Input))+"\n"), bytes.NewReader(job.Input))
		other, err := w.Change(ctx, start)
		if err != nil || len(other) == 0 {
			return err
		}
		if _, err := w.followJob(ctx, string(other), out); err != nil {
			return err
		}
	}
}

type jobResult struct {
	state string // "running", "lost" or an exit status
	tail  string
}

func (r jobResult) err() error {
	status, err := strconv.Atoi(r.state)
	switch {
	case err != nil:
		return ErrJobLost
	case status != 0:
		return &ExitError{Status: status, Output: r.tail}
	default:
		return nil
	}
}

func (h *Host) followJob(ctx context.Context, name string, out Output) (jobResult, error) {
	var result jobResult
	for offset := int64(0); ; {
		reply, err := h.Run(ctx, jobCommand("poll", name, strconv.FormatInt(offset, 10), strconv.Itoa(jobChunk)))
		if err != nil {
			return result, err
		}
		header, chunk, _ := strings.Cut(string(reply), "\n")
		var run string
		result.state, run, _ = strings.Cut(header, " ")
		ended := result.state != "running" && len(chunk) < jobChunk

		// Half a line waits for its other half, unless none can come or it fills a whole chunk.
		if whole := strings.LastIndexByte(chunk, '\n') + 1; !ended && (whole > 0 || len(chunk) < jobChunk) {
			chunk = chunk[:whole]
		}
		var lines []Line
		for text := range strings.Lines(chunk) {
			lines = append(lines, Line{Run: run, Offset: offset, Text: strings.TrimRight(text, "\r\n")})
			offset += int64(len(text))
		}
		if len(lines) > 0 {
			result.tail = lastLines(result.tail + "\n" + chunk)
			if err := out(lines); err != nil {
				return result, err
			}
		}
		if ended {
			return result, nil
		}
	}
}

func jobCommand(args ...string) Command { return Command{Script: jobScript, Args: args} }
