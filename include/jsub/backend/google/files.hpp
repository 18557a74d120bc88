#pragma once

#include "jsub/backend/files.hpp"
#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// Objects as files. A folder is there if any object is in it.
class BucketFiles final : public Files {
public:
    explicit BucketFiles(std::shared_ptr<Cloud> cloud) : cloud_(std::move(cloud)) {}

    FileListing list(const std::string& typed) override;
    void read(const std::string& typed, const Sink& sink) override;
    RemotePath prepare_upload(const std::string& typed, const std::string& name, bool into_folder,
                              bool mirror) override;
    void note_unchanged(const RemotePath& uploaded) override;
    RemotePath prepare_download(const std::string& typed) override;
    Copied upload(const Copy& copy, bool mirror) override;
    Copied download(const Copy& copy) override;
    Copied download_some(const Copy& copy, const Strings& paths, const std::set<std::string>& edited) override;

private:
    std::shared_ptr<Cloud> cloud_;
};

}  // namespace jsub::backend::google
