name: Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  powershell:
    name: login shell ${{ matrix.login-shell }}
    strategy:
      fail-fast: false
      matrix:
        login-shell: [cmd, powershell]
    runs-on: windows-2025
    timeout-minutes: 25
    defaults:
      run:
        shell: powershell
    steps:
      - name: Check files out with the line ends that they have
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod

      - name: Make an account
        run: |
          $password = "Aa1-$([guid]::NewGuid())"
          Write-Output "::add-mask::$password"
          New-LocalUser validate -Password (ConvertTo-SecureString $password -AsPlainText -Force) | Out-Null
          Add-LocalGroupMember Administrators validate
          # Without this, a local administrator who logs in over the network has no rights.
          Set-ItemProperty HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System LocalAccountTokenFilterPolicy 1 -Type DWord
          Add-Content $env:GITHUB_ENV 'VALIDATE_WINDOWS_USER=validate', "VALIDATE_WINDOWS_PASSWORD=$password"

      - name: Start WinRM
        run: |
          Enable-PSRemoting -Force -SkipNetworkProfileCheck
          $certificate = New-SelfSignedCertificate -DnsName localhost -CertStoreLocation Cert:\LocalMachine\My
          Get-ChildItem WSMan:\localhost\Listener | Where-Object Keys -contains 'Transport=HTTPS' | Remove-Item -Recurse
          New-Item WSMan:\localhost\Listener -Transport HTTPS -Address * -CertificateThumbPrint $certificate.Thumbprint -Force
          Set-Item WSMan:\localhost\Service\Auth\Basic $true
          Set-Item WSMan:\localhost\Service\AllowUnencrypted $false

      - name: Start OpenSSH
        env:
          LOGIN_SHELL: ${{ matrix.login-shell }}
        run: |
          if (-not (Get-Service sshd -ErrorAction SilentlyContinue)) {
            Add-WindowsCapability -Online -Name OpenSSH.Server~~~~0.0.1.0
          }
          if ($env:LOGIN_SHELL -eq 'powershell') {
            New-Item HKLM:\SOFTWARE\OpenSSH -Force | Out-Null
            Set-ItemProperty HKLM:\SOFTWARE\OpenSSH DefaultShell (Get-Command powershell).Source
          }
          Set-Service sshd -StartupType Manual
          Start-Service sshd

      - run: go test -v -run PowerShell ./internal/checks/command
