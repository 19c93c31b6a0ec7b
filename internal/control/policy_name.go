package control

// PolicyName returns a name as it would be saved, or why it would be refused.
func PolicyName(typed string) (string, error) { return cleanName("policy's name", typed) }
