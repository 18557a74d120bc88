#pragma once

#include "jsub/backend/cluster.hpp"

namespace jsub::backend::google {

plan::Capabilities capabilities();

Backend make_backend(const config::Profile& profile, const Events& events, const transport::Caller& caller);

}  // namespace jsub::backend::google
