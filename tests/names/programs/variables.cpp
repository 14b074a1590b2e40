#include <map>
#include <memory>
#include <string>
#include <vector>

namespace chat
{
struct Empty {
};
struct Named {
    const char *name;
};
struct Session : Empty, Named {
    std::shared_ptr<Session> peer;
    std::vector<std::string> lines;
    std::map<int, std::string> by_number;
};
} // namespace chat

chat::Session session;

int main()
{
}
