// libacl_rt.so: each call goes to its Impl twin in another library, through the dynamic linker.
#include <acl.h>

#define ACL(name, parameters, arguments, body) \
    int name##Impl parameters;                 \
    int name parameters { return name##Impl arguments; }
#include <acl_calls.def>

aclrtBinary aclrtCreateBinaryImpl(const void *data, size_t size);
aclrtBinary aclrtCreateBinary(const void *data, size_t size) { return aclrtCreateBinaryImpl(data, size); }

const char *aclrtGetSocNameImpl(void);
const char *aclrtGetSocName(void) { return aclrtGetSocNameImpl(); }
