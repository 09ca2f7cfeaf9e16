// SPDX-License-Identifier: MIT
#include "services/objects/dump.h"

#include "primitives/lock/token.h"
#include "services/objects/entry.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

// Every format begins with the magic, its number and the size, and ends with the checksum.
#define MAGIC "shmcdump"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define FORMAT 1
#define SIZE_OFFSET (MAGIC_SIZE + sizeof(uint32_t))
#define COUNT_OFFSET (SIZE_OFFSET + sizeof(uint64_t))
#define CHECKSUM_SIZE sizeof(uint32_t)

static uint32_t checksum(const unsigned char *data, size_t size)
{
	return (uint32_t)crc32_z(0, data, size);
}

// A name that passes from one object to another during the walk is saved twice.
static int save_all(struct shmcoord *segment, struct sc_packer *packer, uint64_t *count)
{
	struct sc_ref ref;
	int result = 0;
	for (uint32_t cursor = 0;
	     result == 0 && sc_ref_next(segment, SC_OBJECT_LIVE, &cursor, &ref);) {
		result = sc_entry_save(&ref, packer);
		*count += result == 0;
		if (result == -EIDRM && !sc_destroyed(segment))
			result = 0;
	}
	return result == -EIDRM ? sc_fail_destroyed() : result;
}

int shmcoord_dump(struct shmcoord *segment, const char *name, void **data, size_t *size)
{
	if (!segment || !data || !size)
		return sc_null_argument();
	int result = sc_read_only(segment) && !sc_destroyed(segment) ? 0 : sc_enter(segment);
	if (result < 0)
		return result;
	struct sc_packer packer = {0};
	void *magic = sc_put_room(&packer, MAGIC_SIZE);
	if (magic)
		memcpy(magic, MAGIC, MAGIC_SIZE);
	sc_put32(&packer, FORMAT);
	sc_put64(&packer, 0);
	sc_put64(&packer, 0);
	sc_put64(&packer, (uint64_t)sc_token_ceiling(segment));
	uint64_t count = name != NULL;
	result = name ? sc_entry_save_named(segment, name, &packer)
		      : save_all(segment, &packer, &count);

	sc_patch64(&packer, SIZE_OFFSET, packer.size + CHECKSUM_SIZE);
	sc_patch64(&packer, COUNT_OFFSET, count);
	if (result == 0)
		sc_put32(&packer, checksum(packer.data, packer.size));
	if (result != 0 || packer.out_of_memory) {
		free(packer.data);
		return result != 0 ? result : sc_no_memory();
	}
	*data = packer.data;
	*size = packer.size;
	return 0;
}

void shmcoord_dump_free(void *data)
{
	free(data);
}

int sc_dump_open(const void *data, size_t size, struct sc_dump *out)
{
	if (!data && size > 0)
		return sc_null_argument();
	if (size == 0 || memcmp(data, MAGIC, SC_MIN(size, MAGIC_SIZE)) != 0)
		return sc_fail(EINVAL, "the input is %s; nothing was restored",
			       size == 0 ? "empty" : "not a shmcoord dump");
	struct sc_unpacker unpacker = {.data = data, .left = size};
	(void)sc_get_room(&unpacker, MAGIC_SIZE);
	uint32_t format = sc_get32(&unpacker);
	uint64_t stated = sc_get64(&unpacker);
	if (unpacker.left < CHECKSUM_SIZE || stated != size)
		return sc_fail(EBADMSG,
			       "the dump is truncated or altered: its %zu bytes are not as many "
			       "as it states; nothing was restored",
			       size);
	unpacker.left -= CHECKSUM_SIZE;
	struct sc_unpacker trailer = {.data = unpacker.data + unpacker.left, .left = CHECKSUM_SIZE};
	if (sc_get32(&trailer) != checksum(data, size - CHECKSUM_SIZE))
		return sc_fail(EBADMSG,
			       "the dump is altered: its checksum is wrong; nothing was restored");
	if (format != FORMAT)
		return sc_fail(EPROTO,
			       "the dump has format %u, and this release knows format %d; "
			       "upgrade shmcoord",
			       format, FORMAT);
	out->count = sc_get64(&unpacker);
	out->last_token = (int64_t)sc_get64(&unpacker);
	out->entries = unpacker;
	if (unpacker.malformed ||
	    out->count > SC_MIN(unpacker.left / SC_ENTRY_MIN, SHMCOORD_OBJECTS_MAX))
		return sc_fail_malformed("it counts more objects than it can have");
	return 0;
}

int shmcoord_dump_verify(const void *data, size_t size)
{
	struct sc_dump dump = {0};
	int result = sc_dump_open(data, size, &dump);
	return result != 0 ? result : (int)dump.count;
}
