package demo

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type job struct {
	ID     string `json:"id"`
	Model  string `json:"model"`
	GPUs   int    `json:"gpus"`
	Status string `json:"status"`
}

type jobList struct {
	Jobs []job `json:"jobs"`
}

type jobID struct {
	JobID string `json:"job_id" jsonschema:"the id of a training job, such as job-1"`
}

type newJob struct {
	Model string `json:"model" jsonschema:"the name of the model to train"`
	GPUs  int    `json:"gpus" jsonschema:"how many GPUs to use"`
}

// cluster pretends to train models. Its jobs last until the process ends.
type cluster struct {
	mu      sync.Mutex
	jobs    []job
	started int
}

func trainingHandler() http.Handler {
	c := &cluster{}
	c.add(newJob{Model: "speech-small", GPUs: 8})
	c.add(newJob{Model: "vision-large", GPUs: 64})

	server := mcp.NewServer(&mcp.Implementation{Name: "training-jobs", Version: "1.0.0"}, nil)
	mcp.AddTool(server, &mcp.Tool{
		Name: "list_jobs", Description: "List the training jobs and their status.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, c.list)
	mcp.AddTool(server, &mcp.Tool{
		Name: "start_training", Description: "Start training a model.",
		Annotations: &mcp.ToolAnnotations{DestructiveHint: new(false)},
	}, c.start)
	mcp.AddTool(server, &mcp.Tool{
		Name: "stop_training", Description: "Stop a training job. Progress since its last checkpoint is lost.",
		Annotations: &mcp.ToolAnnotations{IdempotentHint: true},
	}, c.stop)
	mcp.AddTool(server, &mcp.Tool{
		Name: "delete_job", Description: "Delete a training job and all of its checkpoints, for good.",
	}, c.delete)
	return sessionless(server)
}

func (c *cluster) list(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, jobList, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return nil, jobList{append([]job{}, c.jobs...)}, nil
}

func (c *cluster) start(_ context.Context, _ *mcp.CallToolRequest, in newJob) (*mcp.CallToolResult, job, error) {
	return nil, c.add(in), nil
}

func (c *cluster) stop(_ context.Context, _ *mcp.CallToolRequest, in jobID) (*mcp.CallToolResult, job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, err := c.find(in.JobID)
	if err != nil {
		return nil, job{}, err
	}
	c.jobs[i].Status = "stopped"
	return nil, c.jobs[i], nil
}

func (c *cluster) delete(_ context.Context, _ *mcp.CallToolRequest, in jobID) (*mcp.CallToolResult, job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i, err := c.find(in.JobID)
	if err != nil {
		return nil, job{}, err
	}
	deleted := c.jobs[i]
	deleted.Status = "deleted"
	c.jobs = slices.Delete(c.jobs, i, i+1)
	return nil, deleted, nil
}

func (c *cluster) add(in newJob) job {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started++
	added := job{ID: fmt.Sprint("job-", c.started), Model: in.Model, GPUs: in.GPUs, Status: "running"}
	c.jobs = append(c.jobs, added)
	return added
}

func (c *cluster) find(id string) (int, error) {
	i := slices.IndexFunc(c.jobs, func(j job) bool { return j.ID == id })
	if i < 0 {
		return 0, fmt.Errorf("there is no job %q", id)
	}
	return i, nil
}
