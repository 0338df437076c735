// Package namespace runs code in other Linux namespaces than the invoker's.
//
// Nothing here has a name in the file system, so the kernel frees it all when its last user ends, however that happens.
package namespace
