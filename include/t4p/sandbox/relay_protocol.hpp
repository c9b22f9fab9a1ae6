#pragma once

// Between a sandbox's first process and the relay. Service N is at port first_relay_port + N of the
// sandbox's loopback. A connection to it is passed as a descriptor with the one-byte tag N.

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <string>

namespace t4p::sandbox {

// Above the ephemeral port range.
constexpr int first_relay_port = 61001;
constexpr size_t max_tag_size = 256;

// `channel` is a SOCK_SEQPACKET socket. `tag` has 1 to max_tag_size bytes.
inline bool send_descriptor(int channel, int descriptor, std::string tag) {
  iovec data{tag.data(), tag.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  *rights = {CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  return sendmsg(channel, &message, MSG_NOSIGNAL) > 0;
}

struct TaggedDescriptor {
  int descriptor = -1;  // -1 once every sender has closed the channel.
  std::string tag;
};

inline TaggedDescriptor receive_descriptor(int channel) {
  std::array<char, max_tag_size> tag;
  iovec data{tag.data(), tag.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t size = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
  const cmsghdr* rights = size > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
  if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return {};
  TaggedDescriptor received{.tag = {tag.data(), static_cast<size_t>(size)}};
  std::memcpy(&received.descriptor, CMSG_DATA(rights), sizeof received.descriptor);
  return received;
}

}  // namespace t4p::sandbox
