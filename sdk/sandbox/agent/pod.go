package agent

// Pod sets the agent up as the first process of a container in a pod. The runtime would log that process's standard
// streams, so the stream comes through [Relay], in a second container whose first process is [Anchor].
type Pod struct {
	// OwnUser says that no other sandbox on the machine runs as the same user.
	OwnUser bool
	// LoopbackOnly keeps guests off the pod's network.
	LoopbackOnly bool
}
