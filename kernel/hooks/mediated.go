package hooks

var mediated = []Row{
	{Family: File, Hooks: "file_open", Why: "Every open, a program's and a loader's too. Under /proc and /sys it is the procfs family."},
	{Family: File, Hooks: "path_mknod path_mkdir path_symlink path_unlink path_rmdir", Why: "A name comes or goes. Creating a file and binding a Unix socket pass path_mknod."},
	{Family: File, Functions: "fuse_atomic_open", Why: "O_CREAT passes path_mknod before a shared name is looked up. Its refusal is reported here, if the name wasn't there."},
	{Family: File, Hooks: "path_rename path_link", Why: "Both names must be writable, and a folder must stay under the same denies."},
	{Family: File, Hooks: "inode_setattr", Why: "Every truncate, chmod, chown and change of times, by name or by descriptor."},
	{Family: File, Hooks: "inode_setxattr inode_removexattr inode_set_acl inode_remove_acl", Why: "Changing an attribute is a write. ACLs take a path of their own."},
	{Family: File, Hooks: "inode_getxattr", Why: "A user attribute is content, so reading one is a read."},
	{Family: File, Hooks: "file_ioctl", Why: "chattr is a write. The other commands act on a terminal, pipe or socket, ask a question, or pass file_permission."},
	{Family: File, Hooks: "path_notify", Why: "A watch is a read."},
	{Family: File, Hooks: "file_permission", Why: "After a narrowing, each use of a descriptor."},

	{Family: Exec, Hooks: "bprm_check_security", Why: "The program, and then each #! interpreter."},

	{Family: Execmem, Hooks: "mmap_file file_mprotect", Why: "Code that no file holds as it is. Mapping a file is also a read of it, or a write."},
	{Family: Execmem, Functions: "__x64_sys_personality", Why: "READ_IMPLIES_EXEC makes the heap executable."},

	{Family: Net, Hooks: "socket_create", Why: "TCP, UDP, Unix sockets and route queries, and never a vsock or anything else."},
	{Family: Net, Hooks: "socket_connect socket_sendmsg", Why: "The peer of a connect, a datagram or a Fast Open. After a narrowing, that of every send."},
	{Family: Net, Hooks: "socket_bind socket_listen", Why: "The local address, whether the workload or the kernel chose the port."},
	{Family: Net, Hooks: "socket_accept socket_recvmsg", Why: "After a narrowing, the sockets that are already open."},

	{
		Family: Cred, Why: "A change of id. The kernel would fail it on the missing capability before any hook, with nothing reported.",
		Functions: "__x64_sys_setuid __x64_sys_setreuid __x64_sys_setresuid __x64_sys_setfsuid " +
			"__x64_sys_setgid __x64_sys_setregid __x64_sys_setresgid __x64_sys_setfsgid __x64_sys_setgroups",
	},
	{Family: Cred, Hooks: "capable", Why: "Over the guest itself, only CAP_SETUID and CAP_SETGID, and only with their rules."},

	{Family: IPC, Hooks: "shm_alloc_security sem_alloc_security msg_queue_alloc_security", Why: "Making a System V object. Only members make any."},
	{Family: IPC, Hooks: "ipc_permission", Why: "After a narrowing, using one."},
	{Family: IPC, Functions: "__x64_sys_mq_open __x64_sys_mq_timedsend __x64_sys_mq_timedreceive", Why: "POSIX queues have no hook of their own."},
	{Family: IPC, Hooks: "task_kill file_send_sigiotask task_setrlimit", Why: "Signals and limits stay within the igroup."},

	{Family: Namespace, Hooks: "task_alloc", Functions: "__x64_sys_unshare __x64_sys_setns", Why: "Each kind of namespace that a call asks for. Only clone has a hook."},
	{Family: Namespace, Hooks: "sb_mount move_mount", Why: "Mounting, should a narrowing take the rule from a namespace that exists."},
	{Family: Namespace, Hooks: "fs_context_parse_param", Why: "Never an overlay, which changes its workdir past the path hooks."},

	{Family: Descriptor, Functions: "__x64_sys_seccomp", Why: "A listener can put descriptors into the tasks that it supervises."},

	{Family: BPF, Hooks: "bpf", Why: "Every command. The workload's own maps and programs by rule; naming, pinning and attaching never."},

	{Family: Ptrace, Hooks: "ptrace_access_check ptrace_traceme", Why: "Members by rule, and no one else. For pidfd_getfd it is the descriptor family."},
	{Family: Ptrace, Functions: "__x64_sys_ptrace", Why: "After a narrowing, the tasks that are already traced."},
	{Family: Ptrace, Hooks: "perf_event_open", Why: "Any counter."},

	{Family: IOUring, Hooks: "uring_sqpoll", Functions: "__x64_sys_io_uring_setup", Why: "Making a ring. Its workers are members, and pass the same hooks as a syscall."},
	{Family: IOUring, Functions: "__x64_sys_io_uring_enter", Why: "After a narrowing, the rings that already exist."},

	{Family: Cache, Functions: "__d_alloc __d_move", Why: "A dentry is used again, or moves. The d_instantiate hook skips private inodes."},
}
