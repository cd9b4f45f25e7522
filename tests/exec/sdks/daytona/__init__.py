from types import SimpleNamespace

from stand_in import STATE, Machine, logged


class Sandbox(Machine):
    wait = logged("Sandbox.wait")(lambda self, timeout: self)
    exec = logged("Sandbox.exec")(lambda self, argv: SimpleNamespace(exit_code=self.run(argv)))
    delete = logged("Sandbox.delete")(Machine.destroy)
    upload_file = logged("FileSystemService.upload_file")(Machine.put)
    download_file = logged("FileSystemService.download_file")(Machine.get)
    fs = property(lambda self: self)


class Daytona:
    v2 = property(lambda self: self)

    @logged("Client.create")
    def create(self, image, *, name, network_policy, **others):
        return Sandbox(name, not network_policy["block_all"]).boot()

    @logged("Client.find_by_name")
    def find_by_name(self, name):
        return [Sandbox(name, False)] if (STATE / name).exists() else []

    @logged("Daytona.close")
    def close(self):
        pass
