// These keep secrets out of what Inlet prints. IsSecretKey, in base/text.h, names the secret keys.
#pragma once

#include <string>
#include <string_view>

namespace inlet {

/// Returns an option's value as it may be shown. The value of a secret key is masked whole, unless
/// it is only a `${NAME}`. Any other loses the passwords in its URLs and its `password=...` parts.
std::string MaskOptionValue(std::string_view key, std::string_view value);

/// Returns whether the key is a secret one, or MaskOptionValue would hide a part of the value.
bool HoldsSecret(std::string_view key, std::string_view value);

/// Masks the password of each `scheme://user:password@host` in the text.
std::string MaskUrlPasswords(std::string_view text);

/// Masks the secrets in SQL or in a file of settings, and keeps every byte's offset. The text need
/// not be well formed: where the end of a secret is in doubt, more is masked.
std::string MaskScript(std::string_view text);

}  // namespace inlet
