package diff

func (c *comparison) addHosts() {}
