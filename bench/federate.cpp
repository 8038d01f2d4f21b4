// Runs the workloads of `alsp bench` on an IEEE 1516e RTI, as `alsp bench all
// --peer-federate` starts it:
//
//   federate WORKLOAD INDEX|all MEMBERS COUNT BYTES ADDRESS FEDERATION [poll]
//
// "all" runs every member as a thread of this process. Each member prints one
// line of JSON, the Tally of internal/bench.
#include "federate.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <vector>

namespace {

struct Job {
  std::string workload;
  int members;
  long long count;
  size_t bytes;
  std::string address, federation;
  bool polls;
};

long long wallClock() {
  using namespace std::chrono;
  return duration_cast<nanoseconds>(system_clock::now().time_since_epoch()).count();
}

// One of Linux's figures for this process, in bytes; 0 elsewhere.
long long memory(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.compare(0, field.size(), field) == 0) return 1024 * std::atoll(line.c_str() + field.size());
  return 0;
}

long long number(const hla::VariableLengthData& data) {
  long long n;
  std::memcpy(&n, data.data(), sizeof n);
  return n;
}

// The four attributes of an Entity, all holding one number that is changed in place.
struct Entity {
  hla::ObjectClassHandle type;
  hla::AttributeHandleSet attributes;
  hla::AttributeHandleValueMap values;

  Entity(hla::RTIambassador& rti, const wchar_t* name) : type(rti.getObjectClassHandle(name)) {
    for (auto attribute : {L"a", L"b", L"c", L"d"}) attributes.insert(rti.getAttributeHandle(type, attribute));
  }

  const hla::AttributeHandleValueMap& holding(long long n) {
    for (auto& attribute : attributes) values[attribute].setData(&n, sizeof n);
    return values;
  }
};

class Member {
 public:
  Member(const Job& job, int index)
      : job(job), index(index), start(wallClock()), resident(memory("VmRSS:")),
        federate(job.address, job.federation, index, job.polls), rti(*federate.rti) {}

  void run() {
    static const std::map<std::string, void (Member::*)()> workloads = {
        {"step", &Member::step},   {"stream", &Member::stream}, {"ping", &Member::ping},
        {"exercise", &Member::exercise}, {"phold", &Member::phold}, {"sparse", &Member::sparse},
        {"register", &Member::registration}};
    check(workloads.count(job.workload), "unknown workload");
    (this->*workloads.at(job.workload))();
    federate.sync(L"done");
    std::printf("{\"index\":%d,\"start\":%lld,\"end\":%lld,\"done\":%lld,\"sent\":%lld,\"received\":%lld,"
                "\"median\":%lld,\"p99\":%lld,\"grown\":%lld}\n",
                index, start, end, done, sent, received, median, p99, memory("VmHWM:") - resident);
    std::fflush(stdout);
    federate.resign();
  }

 private:
  void meet(int members) {
    federate.awaitMembers(members);
    federate.sync(L"ready");
  }

  void begin() {
    federate.sync(L"go");
    resident = memory("VmRSS:");
    start = wallClock();
  }

  hla::InteractionClassHandle kind(const wchar_t* prefix, int member) {
    return rti.getInteractionClassHandle(L"HLAinteractionRoot." + (prefix + std::to_wstring(member)));
  }

  void step() {
    federate.manageTime(1);
    meet(job.members);
    begin();
    for (long long t = 1; t <= job.count; t++) check(federate.advance(t) == t, "wrong grant");
    end = wallClock();
    if (index == 0) done = job.count;
  }

  void stream() {
    auto type = rti.getObjectClassHandle(L"HLAobjectRoot.Stream");
    auto data = rti.getAttributeHandle(type, L"data");
    if (index == 0) rti.publishObjectClassAttributes(type, {data});
    else rti.subscribeObjectClassAttributes(type, {data});
    federate.onUpdate = [&](const hla::AttributeHandleValueMap& values, double) {
      auto& value = values.begin()->second;
      check(value.size() == job.bytes && number(value) == received++, "update out of order");
    };
    meet(job.members);
    hla::ObjectInstanceHandle object;
    if (index == 0) object = rti.registerObjectInstance(type);
    begin();
    if (index == 0) {
      std::vector<char> payload(job.bytes);
      hla::AttributeHandleValueMap values;
      for (long long n = 0; n < job.count; n++) {
        std::memcpy(payload.data(), &n, sizeof n);
        values[data].setData(payload.data(), payload.size());
        rti.updateAttributeValues(object, values, federate.noTag);
      }
      sent = job.count * (job.members - 1);
    } else {
      federate.waitFor([&] { return received == job.count; });
    }
    end = wallClock();
    done = received;
  }

  void ping() {
    auto out = kind(L"Ping", 1 - index);
    auto data = rti.getParameterHandle(out, L"data");
    rti.publishInteractionClass(out);
    rti.subscribeInteractionClass(kind(L"Ping", index));
    federate.onInteraction = [&](const hla::ParameterHandleValueMap& values, double) {
      check(number(values.begin()->second) == received++, "ping out of order");
    };
    std::vector<char> payload(job.bytes);
    hla::ParameterHandleValueMap values;
    std::vector<long long> trips(job.count);
    meet(job.members);
    begin();
    for (; sent < job.count; sent++) {
      if (index == 1) federate.waitFor([&] { return received > sent; });
      long long before = wallClock();
      std::memcpy(payload.data(), &sent, sizeof sent);
      values[data].setData(payload.data(), payload.size());
      rti.sendInteraction(out, values, federate.noTag);
      federate.waitFor([&] { return received > sent; });
      trips[sent] = wallClock() - before;
    }
    end = wallClock();
    if (index == 1) return;
    std::sort(trips.begin(), trips.end());
    done = job.count, median = trips[job.count / 2], p99 = trips[job.count * 99 / 100];
  }

  void exercise() {
    const int owned = 100;
    Entity entity(rti, L"HLAobjectRoot.Entity");
    rti.publishObjectClassAttributes(entity.type, entity.attributes);
    rti.subscribeObjectClassAttributes(entity.type, entity.attributes);
    federate.manageTime(1);
    long long t;
    federate.onUpdate = [&](const hla::AttributeHandleValueMap& values, double stamp) {
      check(stamp == t && values.size() == 4 && number(values.begin()->second) == t, "update out of order");
      received++;
    };
    meet(job.members);
    std::vector<hla::ObjectInstanceHandle> objects;
    for (int i = 0; i < owned; i++) objects.push_back(rti.registerObjectInstance(entity.type));
    begin();
    for (t = 1; t <= job.count; t++) {
      hla::HLAfloat64Time stamp(t);
      for (auto& object : objects) rti.updateAttributeValues(object, entity.holding(t), federate.noTag, stamp);
      sent += owned * (job.members - 1);
      federate.advance(t);
      check(received == sent, "a step lacks updates");
    }
    end = wallClock();
    done = received;
  }

  void phold() {
    // An event carries 8 bytes, since some RTIs drop an interaction that has no parameters.
    std::vector<std::pair<hla::InteractionClassHandle, hla::ParameterHandleValueMap>> others;
    for (int i = 0; i < job.members; i++) {
      if (i == index) continue;
      auto inbox = kind(L"To", i);
      rti.publishInteractionClass(inbox);
      others.push_back({inbox, {{rti.getParameterHandle(inbox, L"data"), hla::VariableLengthData(&sent, 8)}}});
    }
    rti.subscribeInteractionClass(kind(L"To", index));
    federate.manageTime(1);
    std::mt19937_64 random(index + 1);
    std::exponential_distribution<double> delay(1);
    double now = 0, latest = 0;
    int owed = 16;
    federate.onInteraction = [&](const hla::ParameterHandleValueMap&, double stamp) {
      check(stamp >= latest, "event out of order");
      latest = stamp, received++, owed++;
    };
    meet(job.members);
    begin();
    for (; now < job.count; now = federate.next(job.count)) {
      for (; owed > 0; owed--) {
        double stamp = now + 1 + delay(random);
        if (stamp >= job.count) continue;
        auto& other = others[random() % others.size()];
        rti.sendInteraction(other.first, other.second, federate.noTag, hla::HLAfloat64Time(stamp));
        sent++;
      }
    }
    end = wallClock();
    done = received;
  }

  void sparse() {
    federate.manageTime(0.001);
    meet(job.members);
    begin();
    for (; done < job.count; done++) {
      double t = 10.0 * (done + 1) + 10.0 * index / job.members;
      check(federate.next(t) == t, "wrong grant");
    }
    end = wallClock();
    federate.next(10.0 * (job.count + 1));
  }

  // Member 0 registers, member 1 discovers, and member 2 joins afterwards.
  void registration() {
    Entity entity(rti, L"HLAobjectRoot.Record");
    if (index == 0) return registerAll(entity);
    federate.onUpdate = [&](const hla::AttributeHandleValueMap& values, double) {
      check(values.size() == 4, "an object lacks values");
      if (index == 1) check(number(values.begin()->second) == received, "object out of order");
      received++;
    };
    rti.subscribeObjectClassAttributes(entity.type, entity.attributes);
    if (index == 1) meet(2), begin();
    else rti.requestAttributeValueUpdate(entity.type, entity.attributes, federate.noTag);
    federate.waitFor([&] { return received == job.count; });
    end = wallClock();
    federate.onUpdate = nullptr;
    if (index == 2) return;
    done = received;
    std::puts("cue");
    std::fflush(stdout);
  }

  void registerAll(Entity& entity) {
    rti.publishObjectClassAttributes(entity.type, entity.attributes);
    std::vector<hla::ObjectInstanceHandle> requests;
    federate.onRequest = [&](hla::ObjectInstanceHandle object) { requests.push_back(object); };
    meet(2);
    begin();
    for (; sent < job.count; sent++)
      rti.updateAttributeValues(rti.registerObjectInstance(entity.type), entity.holding(sent), federate.noTag);
    end = wallClock();
    while (sent < 2 * job.count) {
      federate.waitFor([&] { return !requests.empty(); });
      rti.updateAttributeValues(requests.back(), entity.holding(sent++), federate.noTag);
      requests.pop_back();
    }
    federate.onRequest = nullptr;
  }

  const Job& job;
  const int index;
  long long start, resident, end = 0, done = 0, sent = 0, received = 0, median = 0, p99 = 0;
  Federate federate;
  hla::RTIambassador& rti;
};

void runMember(const Job& job, int index) {
  // The late joiner waits until the harness closes standard input.
  if (job.workload == "register" && index == 2)
    while (std::getchar() != EOF) {}
  try {
    Member(job, index).run();
  } catch (const hla::Exception& e) {
    std::wstring what = e.what();
    check(false, std::string(what.begin(), what.end()).c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  check(argc == 8 || argc == 9, "usage: federate WORKLOAD INDEX|all MEMBERS COUNT BYTES ADDRESS FEDERATION [poll]");
  const Job job{argv[1], std::atoi(argv[3]), std::atoll(argv[4]), size_t(std::atoll(argv[5])), argv[6], argv[7], argc == 9};
  check(job.members > 0 && job.count > 0 && job.bytes >= 8, "MEMBERS and COUNT must be positive, and BYTES at least 8");
  if (std::string(argv[2]) != "all") {
    runMember(job, std::atoi(argv[2]));
    return 0;
  }
  std::vector<std::thread> threads;
  for (int i = 0; i < job.members; i++) threads.emplace_back(runMember, std::cref(job), i);
  for (auto& thread : threads) thread.join();
}
