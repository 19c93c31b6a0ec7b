package handle

import "github.com/toolgate/toolgate/internal/secret"

// maxKnownTasks bounds what one long stream remembers.
const maxKnownTasks = 1000

// OpenTask returns the server's id of a task, and from then on knows the task as the grant's.
func (c *Codec) OpenTask(handle string) (id string, ok bool) {
	content, err := c.Keys.Unwrap(secret.TaskHandle, c.Scope, handle)
	if err == nil {
		c.rememberTask(string(content), handle)
	}
	return string(content), err == nil
}

// AddTask notes that one of the grant's calls has started a task.
func (c *Codec) AddTask(id string) { c.rememberTask(id, c.WrapTask(id)) }

// KnowsTask reports whether the task was opened or added.
func (c *Codec) KnowsTask(id string) bool { return c.tasks[id] != "" }

// HasTasks reports whether any was.
func (c *Codec) HasTasks() bool { return len(c.tasks) > 0 }

// WrapTask returns a task's handle: the one that the client brought, if it did, since clients compare them.
func (c *Codec) WrapTask(id string) string {
	if handle := c.tasks[id]; handle != "" {
		return handle
	}
	return c.Keys.Wrap(secret.TaskHandle, c.Scope, []byte(id))
}

func (c *Codec) rememberTask(id, handle string) {
	if c.tasks == nil {
		c.tasks = map[string]string{}
	}
	if len(c.tasks) < maxKnownTasks {
		c.tasks[id] = handle
	}
}
