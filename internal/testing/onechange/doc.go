// Package onechange tests that no change to a node passes unseen. It changes one word or drops one line of a small
// generated repository, builds the node with the real shell or Ansible in private namespaces, and asks `ctrdlint diff`.
// The test has the build tag external.
package onechange
