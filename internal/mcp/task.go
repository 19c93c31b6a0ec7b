package mcp

import "strings"

const metaRelatedTask = "io.modelcontextprotocol/related-task"

// taskEdit returns what is to stand for a task's id, or false if the id may not pass.
type taskEdit = func(id string) (string, bool)

// editTaskID applies edit to an object's taskId, if it has one.
func editTaskID(object Object, edit taskEdit) (_ Object, changed, ok bool) {
	value := object.Get("taskId")
	if checkKeys(object, "taskId") != nil {
		return object, false, false
	}
	if value == nil {
		return object, false, true
	}
	id, ok := edit(Text(value))
	return object.With("taskId", String(id)), ok, ok
}

// editRelatedTask applies edit to the task that params or a result says it belongs to.
func editRelatedTask(holder Object, edit taskEdit) (_ Object, changed, ok bool) {
	meta := holder.Object("_meta")
	if checkKeys(meta, metaRelatedTask) != nil {
		return holder, false, false
	}
	related, changed, ok := editTaskID(meta.Object(metaRelatedTask), edit)
	if changed {
		holder = holder.With("_meta", meta.With(metaRelatedTask, related.Value()).Value())
	}
	return holder, changed, ok
}

// AsksForTask reports whether the request asks to be run as a task.
func (m *Message) AsksForTask() bool { return m.Params.Get("task").Kind() == '{' }

// EditTasks applies edit to each id of the server's tasks in a client's message, and reports whether
// all may pass. Outside a request, an id that edit refuses is one of the client's own tasks, and stays.
func (m *Message) EditTasks(edit taskEdit) bool {
	if m.Method == "" {
		if result, changed, _ := editRelatedTask(m.envelope.Object("result"), edit); changed {
			m.setMember("result", result)
		}
		return true
	}
	params, changed, ok := m.Params, false, true
	if m.Meta != nil {
		params, changed, ok = editRelatedTask(params, edit)
	}
	if ok && m.IsRequest() && strings.HasPrefix(m.Method, "tasks/") {
		var named bool
		params, named, ok = editTaskID(params, edit)
		changed = changed || named
	}
	if ok && len(m.watchedTasks) > 0 {
		ids := make([]Value, len(m.watchedTasks))
		for i, handle := range m.watchedTasks {
			id, known := edit(handle)
			ids[i], ok = String(id), ok && known
		}
		params, changed = params.With("notifications", params.Object("notifications").With("taskIds", Array(ids)).Value()), true
	}
	if ok && changed {
		m.Params = params
		m.setMember("params", params)
	}
	return ok || !m.IsRequest()
}

// CreatedTask returns the id of the task that a result hands over in place of a tool's own result.
func (m *ServerMessage) CreatedTask() string {
	if m.Result.Text("resultType") == "task" {
		return m.Result.Text("taskId")
	}
	return m.Result.Object("task").Text("taskId")
}

// ReportedTask returns the id of the task whose status a notification reports.
func (m *ServerMessage) ReportedTask() string {
	if !strings.HasPrefix(m.Method, "notifications/tasks") {
		return ""
	}
	return m.Params.Text("taskId")
}

// StartsTask reports whether a call's result is a task, by which its own will be fetched.
func (m *ServerMessage) StartsTask() bool {
	return m.Result.Object("task").Text("taskId") != "" || m.Result.Text("resultType") == "task"
}

// TaskResult returns the result or the error in a report on a task that has ended, or nil.
func (m *ServerMessage) TaskResult() Value {
	for _, report := range []Object{m.Result, m.Params} {
		for _, name := range []string{"result", "error"} {
			if value := report.Get(name); value.Kind() == '{' && report.Text("taskId") != "" {
				return value
			}
		}
	}
	return nil
}

// EditTasks applies edit to each id of the server's tasks in its message. Tasks that edit refuses
// are left out of lists, and a message that is all about one does not pass. aboutTasks says that a
// result answers a task method, since a tool's own result may have a "taskId" or "tasks" too.
func (m *ServerMessage) EditTasks(aboutTasks bool, edit taskEdit) (passes bool, _ error) {
	if m.Method != "" {
		return m.editTasksInParams(edit), nil
	}
	// A related task that edit refuses is the client's own.
	if result, changed, _ := editRelatedTask(m.Result, edit); changed {
		m.Result, m.edited = result, true
	}
	if task, changed, _ := editTaskID(m.Result.Object("task"), edit); changed {
		m.SetResult("task", task.Value())
	}
	if !aboutTasks && m.Result.Text("resultType") != "task" {
		return true, nil
	}
	result, changed, ok := editTaskID(m.Result, edit)
	if changed {
		m.Result, m.edited = result, true
	}
	return ok, m.EditList("tasks", "taskId", func(_ string, entry Value) Value {
		members, _ := ParseObject(entry)
		if task, changed, _ := editTaskID(members, edit); changed {
			return task.Value()
		}
		return nil
	})
}

func (m *ServerMessage) editTasksInParams(edit taskEdit) (passes bool) {
	params, changed, _ := editRelatedTask(m.Params, edit)
	if m.ReportedTask() != "" {
		if params, changed, _ = editTaskID(params, edit); !changed {
			return false
		}
	}
	if m.Method == methodAcknowledged {
		filter := params.Object("notifications")
		watched, _ := optionalTexts(filter, "taskIds")
		var handles []Value
		for _, id := range watched {
			if handle, ok := edit(id); ok {
				handles = append(handles, String(handle))
			}
		}
		if len(watched) > 0 {
			params, changed = params.With("notifications", filter.With("taskIds", Array(handles)).Value()), true
		}
	}
	if changed {
		m.envelope, m.edited = m.envelope.With("params", params.Value()), true
	}
	return true
}
