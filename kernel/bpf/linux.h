// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The little of Linux that KAP reads. Field offsets are relocated against the running kernel's BTF at load.
#pragma once

typedef unsigned char __u8, u8;
typedef unsigned short __u16, __be16, u16;
typedef unsigned int __u32, __be32, __wsum, u32;
typedef unsigned long long __u64, u64;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef _Bool bool;
enum { false, true };

#define EACCES 13

#define BPF_MAP_TYPE_HASH 1
#define BPF_MAP_TYPE_PERCPU_ARRAY 6
#define BPF_MAP_TYPE_RINGBUF 27
#define BPF_MAP_TYPE_TASK_STORAGE 29
#define BPF_NOEXIST 1
#define BPF_F_NO_PREALLOC 1
#define BPF_LOCAL_STORAGE_GET_F_CREATE 1

#define PF_KTHREAD 0x00200000

#define DCACHE_ENTRY_TYPE (7 << 20)
#define DCACHE_MISS_TYPE 0
#define DCACHE_DIRECTORY_TYPE (2 << 20)
#define DCACHE_SPECIAL_TYPE (5 << 20)
#define DCACHE_PAR_LOOKUP (1 << 28)

#define ANON_INODE_FS_MAGIC 0x09041934
#define DEVPTS_SUPER_MAGIC 0x1cd1
#define FUSE_SUPER_MAGIC 0x65735546
#define MQUEUE_MAGIC 0x19800202
#define NSFS_MAGIC 0x6e736673
#define PID_FS_MAGIC 0x50494446
#define PIPEFS_MAGIC 0x50495045
#define PROC_SUPER_MAGIC 0x9fa0
#define SOCKFS_MAGIC 0x534f434b
#define SYSFS_MAGIC 0x62656572
#define TMPFS_MAGIC 0x01021994

#define FMODE_READ 0x1
#define FMODE_WRITE 0x2
#define FMODE_CREATED (1 << 20)
#define __FMODE_EXEC 0x20
#define MAY_WRITE 0x2
#define RENAME_EXCHANGE 0x2
#define FS_IOC_SETFLAGS 0x40086602
#define FS_IOC_FSSETXATTR 0x401c5820

#define PROT_WRITE 0x2
#define PROT_EXEC 0x4
#define MAP_SHARED 0x1
#define VM_WRITE 0x2
#define VM_EXEC 0x4
#define VM_SHARED 0x8
#define READ_IMPLIES_EXEC 0x400000

#define AF_UNSPEC 0
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10
#define AF_NETLINK 16
#define AF_VSOCK 40
#define SOCK_STREAM 1
#define SOCK_DGRAM 2
#define NETLINK_ROUTE 0
#define MSG_FASTOPEN 0x20000000
#define SOCK_BINDPORT_LOCK 8

#define CLONE_NEWTIME 0x00000080
#define CLONE_NEWNS 0x00020000
#define CLONE_NEWCGROUP 0x02000000
#define CLONE_NEWUTS 0x04000000
#define CLONE_NEWIPC 0x08000000
#define CLONE_NEWUSER 0x10000000
#define CLONE_NEWPID 0x20000000
#define CLONE_NEWNET 0x40000000

#define CAP_SETGID 6
#define CAP_SETUID 7
#define PTRACE_MODE_ATTACH 0x2
#define PTRACE_DETACH 17
#define SECCOMP_SET_MODE_FILTER 1
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1 << 3)
#define __NR_shmget 29
#define __NR_shmctl 31
#define __NR_msgget 68
#define __NR_msgctl 71
#define __NR_ptrace 101
#define __NR_pidfd_getfd 438

enum bpf_cmd {
	BPF_MAP_CREATE = 0,
	BPF_MAP_GET_NEXT_KEY = 4,
	BPF_PROG_LOAD = 5,
	BPF_BTF_LOAD = 18,
	BPF_MAP_LOOKUP_AND_DELETE_ELEM = 21,
	BPF_MAP_FREEZE = 22,
	BPF_MAP_LOOKUP_BATCH = 24,
	BPF_MAP_DELETE_BATCH = 27,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct { u32 val; } kuid_t;
typedef struct { u32 val; } kgid_t;
struct seqcount { unsigned int sequence; };
struct seqcount_spinlock { struct seqcount seqcount; };

struct user_namespace { int level; };
struct group_info { int ngroups; };
struct cred {
	kuid_t uid, suid, euid;
	kgid_t gid, sgid, egid;
	struct user_namespace *user_ns;
	struct group_info *group_info;
};

struct kernfs_node { u64 id; };
struct cgroup { struct kernfs_node *kn; };
struct css_set { struct cgroup *dfl_cgrp; };
struct task_struct {
	unsigned int flags;
	int tgid;
	u64 self_exec_id;
	char comm[16];
	const struct cred *cred;
	struct css_set *cgroups;
};
struct pt_regs { unsigned long di, si, dx, orig_ax; };

struct qstr {
	u32 len;
	u64 hash_len;
	const unsigned char *name;
};
struct super_block {
	unsigned long s_magic;
	struct dentry *s_root;
	struct user_namespace *s_user_ns;
};
struct dentry {
	unsigned int d_flags;
	struct seqcount_spinlock d_seq;
	struct dentry *d_parent;
	struct qstr d_name;
	struct super_block *d_sb;
};
struct path { struct dentry *dentry; };
struct file {
	unsigned int f_mode, f_flags;
	struct path f_path;
};
struct file_system_type { const char *name; };
struct fs_context { struct file_system_type *fs_type; };
struct linux_binprm {
	struct file *file;
	const char *filename, *interp;
	char buf[256];
};
struct vm_area_struct {
	unsigned long vm_flags;
	struct file *vm_file;
	struct anon_vma *anon_vma;
	const struct vm_operations_struct *vm_ops;
};

struct in6_addr { union { __be32 u6_addr32[4]; } in6_u; };
struct sock_common {
	__be32 skc_daddr, skc_rcv_saddr;
	__be16 skc_dport;
	u16 skc_num;
	unsigned short skc_family;
	struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
};
struct sock {
	struct sock_common __sk_common;
	u8 sk_userlocks;
};
struct socket {
	short type;
	struct sock *sk;
};
struct msghdr {
	void *msg_name;
	int msg_namelen;
	unsigned int msg_flags;
};

struct bpf_iter_meta { struct seq_file *seq; };
struct bpf_iter__task_vma {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	struct vm_area_struct *vma;
};

#pragma clang attribute pop

struct sockaddr;
