package build

import "slices"

// Asked returns the questions of this replay so far, in the order of asking.
func (c *Choices) Asked() []Choice { return slices.Clone(c.asked) }
