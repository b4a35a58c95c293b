// SPDX-License-Identifier: MIT OR GPL-2.0-only
// The file family, and procfs, whose rules are paths too. stat and O_PATH are not mediated; using the descriptor is.
#include "path.h"

SEC("lsm/file_open")
int BPF_PROG(file_open, struct file *file)
{
	MEMBERS_ONLY();
	address dentry = address_of(file->f_path.dentry);
	bool write = file->f_mode & FMODE_WRITE;

	if (likely(may(state_of_file(dentry), write ? MAY_WRITE_FILE : MAY_READ_FILE)))
		return 0;
	return exceeded_path(write ? KEY_WRITE : file->f_flags & __FMODE_EXEC ? KEY_EXEC : KEY_READ, 0, dentry, 0);
}

// Attached at the first narrowing: until then, whatever is open was opened under these tables.
SEC("lsm/file_permission")
int BPF_PROG(narrowed_file_permission, struct file *file, int mask)
{
	MEMBERS_ONLY();
	return decide_use(address_of(file->f_path.dentry), mask & MAY_WRITE);
}

static __always_inline int decide_change(const struct dentry *dentry, u32 state, bool folder)
{
	if (likely(may(state, folder ? MAY_WRITE_FOLDER : MAY_WRITE_FILE)))
		return 0;
	return exceeded_path(KEY_WRITE, folder ? EVENT_FOLDER : 0, address_of(dentry), 0);
}

// Each of these hooks is handed the dentry second.
#define CHANGES(hook, state, folder)                                 \
	SEC("lsm/" #hook)                                            \
	int BPF_PROG(hook, const void *first, struct dentry *dentry) \
	{                                                            \
		MEMBERS_ONLY();                                      \
		return decide_change(dentry, state, folder);         \
	}
#define CHANGES_NAME(hook, folder) CHANGES(hook, state_of_name(dentry), folder)
#define CHANGES_FILE(hook) CHANGES(hook, state_of_file(address_of(dentry)), is_folder(dentry))

CHANGES_NAME(path_symlink, false)
CHANGES_NAME(path_unlink, false)
CHANGES_NAME(path_mkdir, true)
CHANGES_NAME(path_rmdir, true)
// Every truncate, chmod, chown and change of times.
CHANGES_FILE(inode_setattr)
CHANGES_FILE(inode_setxattr)
CHANGES_FILE(inode_removexattr)
CHANGES_FILE(inode_set_acl)
CHANGES_FILE(inode_remove_acl)

// chattr changes a file through a descriptor that may be open only for reading.
SEC("lsm/file_ioctl")
int BPF_PROG(file_ioctl, struct file *file, unsigned int command)
{
	MEMBERS_ONLY();
	struct dentry *dentry = file->f_path.dentry;

	if (command != FS_IOC_SETFLAGS && command != FS_IOC_FSSETXATTR)
		return 0;
	return decide_change(dentry, state_of_file(address_of(dentry)), is_folder(dentry));
}

// A watch tells the names in a folder, as a listing does.
SEC("lsm/path_notify")
int BPF_PROG(path_notify, const struct path *watched)
{
	MEMBERS_ONLY();
	return decide_use(address_of(watched->dentry), false);
}

// The threads whose O_CREAT may not create, while the host is asked whether it would have to.
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 256); // Any more at once are reported without waiting.
	__type(key, u64);
	__type(value, bool);
} unreported SEC(".maps");

// O_CREAT asks this before it looks the name up, and goes on if the name is there: no refusal is due until that is
// known. In /proc, where /dev/stderr leads, nothing can be made anyway.
SEC("lsm/path_mknod")
int BPF_PROG(path_mknod, const struct path *folder, struct dentry *dentry)
{
	MEMBERS_ONLY();
	unsigned long filesystem = dentry->d_sb->s_magic;

	if (filesystem == PROC_SUPER_MAGIC || likely(may(state_of_name(dentry), MAY_WRITE_FILE)))
		return 0;
	if (filesystem == FUSE_SUPER_MAGIC && dentry->d_flags & DCACHE_PAR_LOOKUP &&
	    !bpf_map_update_elem(&unreported, &(u64){ bpf_get_current_pid_tgid() }, &(bool){ true }, BPF_NOEXIST))
		return verdict_on_excess();
	return exceeded_path(KEY_WRITE, 0, address_of(dentry), 0);
}

// This follows each such path_mknod. It reports, and decides nothing. In record mode the file has been made by now.
SEC("fexit/fuse_atomic_open")
int BPF_PROG(report_create, const void *folder, struct dentry *dentry, struct file *file)
{
	u64 thread = bpf_get_current_pid_tgid();

	if (!bpf_map_delete_elem(&unreported, &thread) && (type_of(dentry) == DCACHE_MISS_TYPE || file->f_mode & FMODE_CREATED))
		exceeded_path(KEY_WRITE, 0, address_of(dentry), 0);
	return 0;
}

// A user attribute is content. The others are metadata, which ls reads of every file.
SEC("lsm/inode_getxattr")
int BPF_PROG(inode_getxattr, struct dentry *dentry, const char *name)
{
	MEMBERS_ONLY();
	const u64 user_dot = 0x2e72657375, five_bytes = 0xffffffffff;

	return (word_at(address_of(name)) & five_bytes) == user_dot ? decide_use(address_of(dentry), false) : 0;
}

// A folder takes its contents along, so the denies must mean the same beneath both names.
static __always_inline bool may_move(u32 from, u32 to, bool folder)
{
	if (!folder)
		return may(from, MAY_WRITE_FILE) && may(to, MAY_WRITE_FILE);
	return may(from, MAY_WRITE_FOLDER) && may(to, MAY_WRITE_FOLDER) &&
	       value_of(from, STATE_EXTRA) == value_of(to, STATE_EXTRA);
}

static __always_inline int decide_move(const struct dentry *old, u32 from, const struct dentry *new, bool exchange)
{
	u32 to = state_of_name(new);
	bool folder = is_folder(old);

	if (unlikely(!may_move(from, to, folder)))
		return exceeded_path(KEY_WRITE, folder ? EVENT_FOLDER : 0, address_of(old), address_of(new));
	if (unlikely(exchange && !may_move(to, from, is_folder(new))))
		return exceeded_path(KEY_WRITE, is_folder(new) ? EVENT_FOLDER : 0, address_of(new), address_of(old));
	return 0;
}

SEC("lsm/path_rename")
int BPF_PROG(path_rename, const struct path *old_dir, struct dentry *old, const struct path *new_dir,
	     struct dentry *new, unsigned int flags)
{
	MEMBERS_ONLY();
	return decide_move(old, state_of_name(old), new, flags & RENAME_EXCHANGE);
}

SEC("lsm/path_link")
int BPF_PROG(path_link, struct dentry *old, const struct path *new_dir, struct dentry *new)
{
	MEMBERS_ONLY();
	return decide_move(old, state_of_file(address_of(old)), new, false);
}
